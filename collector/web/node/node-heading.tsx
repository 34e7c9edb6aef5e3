import type { JSX } from "preact";
import type { AskedAction } from "../../actions/action-routes.ts";
import type { NodeDetailJson } from "../../fleet/node-json.ts";
import { askAction } from "../act/ask-action.tsx";
import { askSilence } from "../act/ask-silence.tsx";
import { askText } from "../act/ask-text.tsx";
import { rosterItems } from "../act/roster-items.tsx";
import { api } from "../api.ts";
import { exactly } from "../fleet/filter.ts";
import { formatValue } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Menu } from "../parts/menu.tsx";
import { Age } from "../parts/time.tsx";
import { go, href } from "../route.ts";
import { may } from "../session.ts";
import type { NodeData } from "./node-data.ts";

export const headingFacts = ["uptime.seconds", "ownContainer.hostFigures"];

function Controls({ node: { name, state, offer, approved } }: { node: NodeDetailJson }): JSX.Element {
  const ask = (action: AskedAction) => (): void => askAction([name], action);
  const rename = (): void =>
    askText({ title: `Rename ${name}`, submit: "Rename", label: "Name", initial: name, required: true }, async (to) => {
      await api("/nodes/rename", { body: { nodes: name, name: to } });
      go(href(["nodes", to]));
    });
  const isUp = state === "up";
  return (
    <div class="buttons end">
      {!isUp && (
        <Button kind="primary" onClick={ask({ type: "wake" })}>
          Wake
        </Button>
      )}
      {isUp && <Button onClick={ask({ type: "reboot" })}>Reboot</Button>}
      {state !== "off" && <Button onClick={ask({ type: "shutdown" })}>Shut down</Button>}
      <Button onClick={() => askSilence({ nodes: [name] })}>Silence</Button>
      <Menu
        title="More"
        items={[
          isUp && { title: "Keep awake…", onClick: ask({ type: "wake" }) },
          ...offer.commands.map(
            ({ name: command }) => isUp && { title: `Run ${command}…`, onClick: ask({ type: "run", command }) },
          ),
          { title: "Drain…", onClick: ask({ type: "drain" }) },
          { title: "Uncordon…", onClick: ask({ type: "uncordon" }) },
          { title: "Power-cycle…", onClick: ask({ type: "power-cycle" }) },
          may("fleet") && { title: "Rename…", onClick: rename },
          ...rosterItems([name], () => go("#/"), approved),
        ]}
      />
    </div>
  );
}

function Tags({ node, data }: { node: NodeDetailJson; data: NodeData }): JSX.Element {
  const uptime = data.current("uptime.seconds").get("");
  const tag = (key: string, value: string, text: string): JSX.Element => (
    <a key={`${key} ${text}`} class="pill" href={href([], { search: exactly(key, value) })}>
      {text}
    </a>
  );
  return (
    <p class="tags">
      {tag("domain", node.domain, node.domain)}
      {tag("role", node.role, node.role)}
      {Object.entries(node.labels).map(([key, value]) => tag(key, value, `${key}=${value}`))}
      {node.protected && <span class="pill">protected</span>}
      {!node.approved && <span class="pill warn">not approved</span>}
      {data.current("ownContainer.hostFigures").get("") && (
        <span class="pill warn">in a container: CPU, memory and load are its host's</span>
      )}
      {typeof uptime === "number" && <small>booted {formatValue(uptime, "seconds")} ago</small>}
    </p>
  );
}

export function NodeHeading({ node, data }: { node: NodeDetailJson; data: NodeData }): JSX.Element {
  return (
    <div class="heading">
      <div class="node-title" data-state={node.state}>
        <h1>{node.name}</h1>
        <p>
          <Badge word={node.state} /> for <Age since={node.stateSince} />
          {node.stateReason && `: ${node.stateReason}`}
        </p>
        <Tags node={node} data={data} />
      </div>
      {may("operate") && <Controls node={node} />}
    </div>
  );
}
