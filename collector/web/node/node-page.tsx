import "./node.css";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import type { NodeDetailJson } from "../../fleet/node-json.ts";
import { AlertEntry } from "../alerts/alert-entry.tsx";
import { Holds } from "../alerts/holds.tsx";
import { Proposals } from "../alerts/proposals.tsx";
import { connections, onMessage } from "../connection.ts";
import { describeFact, useCatalogue, type KnownFact } from "../facts.ts";
import { Cordons } from "../fleet/cordons.tsx";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { chooseFact } from "../parts/fact-dialog.tsx";
import { Fault } from "../parts/fault.tsx";
import { go, href, hrefWith, listParam, param, route } from "../route.ts";
import { useList, useTopic } from "../subscriptions.ts";
import { Entry } from "../timeline/entry.tsx";
import { useTimeline } from "../timeline/use-timeline.ts";
import { chartsOf, type ChartSpec } from "./chart-list.ts";
import { Chart } from "./chart.tsx";
import { Hardware, hardwareFacts } from "./hardware.tsx";
import { Inventory } from "./inventory.tsx";
import { MARKED_KINDS, markOf } from "./marks.ts";
import { isCrowded, NodeData } from "./node-data.ts";
import { headingFacts, NodeHeading } from "./node-heading.tsx";
import { Processes, processFacts } from "./processes.tsx";
import { RangeBar } from "./range-bar.tsx";
import { rangeOf, type Range } from "./range.ts";
import { Filesystems, Probes, Services, statusFacts } from "./status-cards.tsx";

/** A node that is back replays its spool into history, which fills the gap a little later. */
const REFILL_AFTER_MS = [5000, 30_000];
const MOST_MARKED_EVENTS = 300;

const factsOf = (specs: readonly ChartSpec[]): string[] => specs.flatMap(({ lines }) => Object.values(lines));

function useHistory(data: NodeData, node: NodeDetailJson, specs: readonly ChartSpec[], range: Range): void {
  const isProbed = (fact: string): boolean => node.health.some(({ probe }) => probe === describeFact(fact)?.probe);
  const facts = [...new Set(factsOf(specs.filter((spec) => !spec.optional || factsOf([spec]).some(isProbed))))];
  const useLoads = (delaysMs: readonly number[], cause: unknown[]): void =>
    useEffect(() => {
      const stop = new AbortController();
      const timers = delaysMs.map((ms) => setTimeout(() => void data.load(facts, range, stop.signal), ms));
      return () => {
        timers.forEach(clearTimeout);
        stop.abort();
      };
    }, [range, node.id, facts.map((fact) => (isCrowded(fact) ? `${fact} ${param(fact)}` : fact)).join(), ...cause]);
  const gaps = data.gaps.value;
  const gapsAtLoad = useMemo(() => gaps, [range]);
  useLoads([0], [node.state === "up", connections.value]);
  useLoads(gaps > gapsAtLoad ? REFILL_AFTER_MS : [], [gaps]);
}

function Charts({
  node,
  data,
  specs,
  range,
}: {
  node: NodeDetailJson;
  data: NodeData;
  specs: ChartSpec[];
  range: Range;
}): JSX.Element {
  useHistory(data, node, specs, range);
  const { spanMs, end } = range;
  const time = end === undefined ? { since: `${spanMs}ms` } : { since: String(end - spanMs), until: String(end) };
  const [found] = useTimeline({ node: node.name, kinds: MARKED_KINDS, ...time, limit: MOST_MARKED_EVENTS });
  const marks = useMemo(() => found.value?.entries.map(markOf) ?? [], [found.value]);
  return (
    <>
      <Fault text={data.historyFault.value} />
      <div class="charts">
        {specs.map((spec) => (
          <Chart key={spec.title} {...{ spec, data, range, marks }} />
        ))}
      </div>
      <small>
        On the time axis: ▲ an alert fired, ▼ it ended, ◆ an action, ■ a change of state
        {found.value?.hasMore && " (only the latest; zoom in for the rest)"}. Drag across a chart to zoom in, and
        double-click to zoom out.
      </small>
    </>
  );
}

function Alerts({ node }: { node: string }): JSX.Element | null {
  const list = useList("causes", { node, limit: 20 });
  if (!list?.total) return null;
  return (
    <Card
      title="Open alerts"
      aside={
        <a class="onward" href={href(["alerts"], { node })}>
          All of this node
        </a>
      }
    >
      <ul class="entries">
        {list.rows
          .flatMap(({ alerts }) => alerts)
          .slice(0, 5)
          .map((alert) => (
            <AlertEntry key={alert.key} alert={alert} namesRule />
          ))}
      </ul>
    </Card>
  );
}

function Lately({ node }: { node: string }): JSX.Element {
  const entries = useTimeline({ node, limit: 30 })[0].value?.entries;
  return (
    <Card
      title="Lately"
      aside={
        <a class="onward" href={href(["timeline"], { node, show: "all" })}>
          Timeline
        </a>
      }
    >
      <ul class="entries">
        {entries?.slice(0, 10).map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </ul>
      {entries?.length === 0 && <p class="empty">Nothing is on record.</p>}
    </Card>
  );
}

function NodePage({
  name,
  catalogue,
}: {
  name: string;
  catalogue: ReadonlyMap<string, KnownFact>;
}): JSX.Element | null {
  const data = useMemo(() => new NodeData(name), [name]);
  const [span, from, to, extra] = [param("range"), param("from"), param("to"), listParam("charts") ?? []];
  const range = useMemo(() => rangeOf({ range: span, from, to }), [span, from, to]);
  const specs = useMemo(() => chartsOf(catalogue, extra), [extra.join()]);
  const wanted = new Set([...factsOf(specs), ...statusFacts, ...processFacts, ...hardwareFacts, ...headingFacts]);
  useLayoutEffect(() => onMessage((message) => data.receive(message)), [data]);
  useTopic("node", { name, facts: [...wanted].filter((fact) => catalogue.has(fact)) });
  const node = data.detail.value;
  if (node === undefined) return null;
  if (node === null) {
    return (
      <section class="notice card">
        <h1>No node is named “{name}”</h1>
        <p>It may have been renamed or removed.</p>
      </section>
    );
  }
  const onChoose = (fact: string): void => go(hrefWith({ charts: [fact, ...extra].join() }));
  return (
    <>
      <NodeHeading node={node} data={data} />
      <Alerts node={name} />
      <Proposals node={name} />
      <Holds node={node} />
      <Cordons node={name} />
      <div class="node-layout">
        <div class="stack">
          <RangeBar range={range}>
            <Button onClick={() => chooseFact({ title: "Add a chart", forChart: true, onChoose })}>Add chart</Button>
          </RangeBar>
          <Charts {...{ node, data, specs, range }} />
          <Lately node={name} />
        </div>
        <div class="stack">
          <Services node={node} data={data} />
          <Processes data={data} />
          <Filesystems data={data} />
          <Hardware data={data} />
          <Probes node={node} />
          <Inventory node={node} />
        </div>
      </div>
    </>
  );
}

export function NodeRoute(): JSX.Element | null {
  const name = (route.value.path[1] ?? "").slice(0, 256);
  const catalogue = useCatalogue();
  return catalogue ? <NodePage key={name} name={name} catalogue={catalogue} /> : null;
}
