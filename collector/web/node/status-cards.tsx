import type { JSX } from "preact";
import type { NodeDetailJson } from "../../fleet/node-json.ts";
import { askAction } from "../act/ask-action.tsx";
import { counted, formatValue } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { Menu } from "../parts/menu.tsx";
import { Meter } from "../parts/meter.tsx";
import { may } from "../session.ts";
import type { NodeData } from "./node-data.ts";

/** What these cards read beyond the charts' facts. */
export const statusFacts = [
  "service.state",
  "check.up",
  "check.status",
  "check.state",
  "check.certificateDaysLeft",
  "check.latencySeconds",
  "unit.failed",
  "filesystem.availableBytes",
  "filesystem.readOnly",
  "filesystem.stuck",
];

interface Props {
  node: NodeDetailJson;
  data: NodeData;
}

const verbs = { restart: "Restart…", start: "Start…", stop: "Stop…" };

function ServiceMenu({ node, service }: { node: string; service: string }): JSX.Element {
  const items = (["restart", "start", "stop"] as const).map((type) => ({
    title: verbs[type],
    onClick: () => askAction([node], { type, service }),
  }));
  return <Menu small title="Act" label={`Act on ${service}`} items={items} />;
}

export function Services({ node, data }: Props): JSX.Element | null {
  const states = data.current("service.state");
  const [ups, statuses] = [data.current("check.up"), data.current("check.status")];
  const latencies = data.current("check.latencySeconds");
  const failedUnits = [...data.current("unit.failed")].filter(([, isFailed]) => isFailed);
  const { services, checks } = node.offer;
  if (services.length + checks.length + failedUnits.length === 0) return null;
  const [verdicts, certificates] = [data.current("check.state"), data.current("check.certificateDaysLeft")];
  return (
    <Card title="Services and checks">
      <ul class="facts">
        {services.map(({ name, dependsOn }) => (
          <li key={`service ${name}`} data-service={name}>
            <span>{name}</span>
            <small>service{dependsOn.length > 0 && `, needs ${dependsOn.join(", ")}`}</small>
            <span class="buttons">
              <Badge word={String(states.get(name) ?? "no reading")} />
              {may("operate") && node.state === "up" && <ServiceMenu node={node.name} service={name} />}
            </span>
          </li>
        ))}
        {checks.map(({ name, service }) => {
          const [up, status, latency] = [ups.get(name), statuses.get(name), latencies.get(name)];
          const [verdict, daysLeft] = [verdicts.get(name), certificates.get(name)];
          const about = [
            service ? `check of ${service}` : "check",
            status && `HTTP ${status}`,
            latency && formatValue(latency, "seconds"),
            typeof daysLeft === "number" &&
              (daysLeft < 0 ? "certificate expired" : `certificate ends in ${counted(Math.floor(daysLeft), "day")}`),
          ];
          return (
            <li key={`check ${name}`} data-check={name}>
              <span>{name}</span>
              <small>{about.filter(Boolean).join(", ")}</small>
              {verdict === "warning" || verdict === "unknown" ? (
                <Badge word={verdict} tone="warn" />
              ) : (
                <Badge word={typeof up !== "boolean" ? "no reading" : up ? "passing" : "failing"} />
              )}
            </li>
          );
        })}
        {failedUnits.map(([unit]) => (
          <li key={`unit ${unit}`} data-unit={unit}>
            <span>{unit}</span>
            <small>systemd unit</small>
            <Badge word="failed" />
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Filesystems({ data }: { data: NodeData }): JSX.Element {
  const [used, available] = [data.current("filesystem.usedPercent"), data.current("filesystem.availableBytes")];
  const [readOnly, stuck] = [data.current("filesystem.readOnly"), data.current("filesystem.stuck")];
  return (
    <Card title="Filesystems">
      <ul class="facts">
        {[...used]
          .sort(([a], [b]) => a.localeCompare(b))
          .map(([mount, percent]) => (
            <li key={mount} data-mount={mount}>
              <span>{mount}</span>
              <small>
                {percent !== null && `${formatValue(available.get(mount), "bytes")} free`}
                {readOnly.get(mount) && ", read-only"}
              </small>
              {stuck.get(mount) ? <Badge word="stuck" tone="bad" /> : <Meter value={percent} />}
            </li>
          ))}
      </ul>
      {used.size === 0 && <p class="empty">No current readings.</p>}
    </Card>
  );
}

export function Probes({ node }: { node: NodeDetailJson }): JSX.Element {
  const well = node.health.filter(({ status }) => status === "ok");
  const isCurrent = node.state === "up";
  return (
    <Card title="Probes" aside={!isCurrent && node.health.length > 0 && <small>as last reported</small>}>
      <ul class="facts">
        {node.health
          .filter(({ status }) => status !== "ok")
          .map(({ probe, status, detail }) => (
            <li key={probe} data-probe={probe}>
              <span>{probe}</span>
              <small>{detail}</small>
              <Badge word={status} />
            </li>
          ))}
        {well.length > 0 && (
          <li>
            <small>{well.map(({ probe }) => probe).join(", ")}</small>
            <Badge word="ok" tone={isCurrent ? "good" : "quiet"} />
          </li>
        )}
      </ul>
      {node.health.length === 0 && <p class="empty">The agent has not reported on its probes.</p>}
    </Card>
  );
}
