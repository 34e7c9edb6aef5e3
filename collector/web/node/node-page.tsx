import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import { parseDuration } from "../../../shared/duration.ts";
import type { NodeDetailJson } from "../../fleet/node-json.ts";
import { connections, onMessage } from "../connection.ts";
import { formatValue } from "../format.ts";
import { Actions, Proposals } from "../log/actions.tsx";
import { Alerts } from "../log/alerts.tsx";
import { Events } from "../log/events.tsx";
import { Badge } from "../parts/badge.tsx";
import { Age } from "../parts/time.tsx";
import { href, hrefWith, route } from "../route.ts";
import { useTopic } from "../subscriptions.ts";
import { chartedFacts, charts } from "./chart-list.ts";
import { Chart } from "./chart.tsx";
import { Inventory } from "./inventory.tsx";
import { NodeData, type Range } from "./node-data.ts";
import { Filesystems, Probes, Services, statusFacts } from "./status-cards.tsx";

const ranges = Object.entries({ "5m": "0s", "1h": "10s", "6h": "1m", "24h": "5m", "7d": "30m" }).map(
  ([name, step]): Range => ({ name, spanMs: parseDuration(name), stepMs: parseDuration(step) }),
);
const facts = [...chartedFacts, ...statusFacts, "uptime.seconds"];
/** A node that is back replays its spool into history, which fills the gap a little later. */
const REFILL_AFTER_MS = [5000, 30_000];

function Title({ node, data }: { node: NodeDetailJson; data: NodeData }): JSX.Element {
  const uptime = data.current("uptime.seconds").get("");
  const searchable = [node.domain, node.role, ...Object.entries(node.labels).map((pair) => pair.join("="))];
  return (
    <div class="node-title" data-state={node.state}>
      <h1>{node.name}</h1>
      <p>
        <Badge word={node.state} /> for <Age since={node.stateSince} />
        {node.stateReason && `: ${node.stateReason}`}
      </p>
      <p class="tags">
        {searchable.map((search) => (
          <a key={search} class="pill" href={href([], { search })}>
            {search}
          </a>
        ))}
        {node.protected && <span class="pill">protected</span>}
        {!node.approved && <span class="pill warn">not approved</span>}
        {typeof uptime === "number" && <small>booted {formatValue(uptime, "seconds")} ago</small>}
      </p>
    </div>
  );
}

function useLoads(data: NodeData, range: Range, delaysMs: readonly number[], cause: unknown[]): void {
  useEffect(() => {
    const stop = new AbortController();
    const timers = delaysMs.map((ms) => setTimeout(() => void data.load(range, stop.signal), ms));
    return () => {
      timers.forEach(clearTimeout);
      stop.abort();
    };
  }, [range, ...cause]);
}

function useHistory(data: NodeData, range: Range): void {
  const node = data.detail.value;
  const gaps = data.gaps.value;
  const gapsAtLoad = useMemo(() => gaps, [range]);
  useLoads(data, range, node ? [0] : [], [node?.id, node?.state === "up", connections.value]);
  useLoads(data, range, node && gaps > gapsAtLoad ? REFILL_AFTER_MS : [], [node?.id, gaps]);
}

function NodePage({ name }: { name: string }): JSX.Element | null {
  const data = useMemo(() => new NodeData(name), [name]);
  const range = ranges.find((each) => each.name === route.value.params.get("range")) ?? ranges[0]!;
  useLayoutEffect(() => onMessage((message) => data.receive(message)), [data]);
  useTopic("node", { name: name.slice(0, 256), facts });
  useHistory(data, range);
  const node = data.detail.value;
  if (node === undefined) return null;
  if (node === null) return <p class="notice card">No node is named “{name}”. It may have been renamed or removed.</p>;
  return (
    <>
      <div class="heading">
        <Title node={node} data={data} />
        <nav class="segments" aria-label="Time range">
          {ranges.map((each) => (
            <a key={each.name} href={hrefWith({ range: each.name })} aria-current={each === range}>
              {each.name}
            </a>
          ))}
        </nav>
      </div>
      <Alerts node={name} limit={10} hideIfEmpty />
      <Proposals node={name} />
      {data.historyFault.value && (
        <p class="fault" role="alert">
          History could not be loaded: {data.historyFault.value}
        </p>
      )}
      <div class="node-layout">
        <div class="stack">
          <div class="charts">
            {charts.map((spec) => (
              <Chart key={spec.title} spec={spec} data={data} range={range} />
            ))}
          </div>
          <Actions node={name} limit={5} />
          <Events node={name} limit={8} />
        </div>
        <div class="stack">
          <Services node={node} data={data} />
          <Filesystems data={data} />
          <Probes node={node} />
          <Inventory node={node} />
        </div>
      </div>
    </>
  );
}

export function NodeRoute(): JSX.Element {
  const name = route.value.path[1] ?? "";
  return <NodePage key={name} name={name} />;
}
