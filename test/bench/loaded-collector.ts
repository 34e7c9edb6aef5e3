import { request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { socketAddress } from "../../collector/api/socket-address.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { fiftyRules, ORDINARY_HEADROOM } from "./fifty-rules.ts";
import { enrolGenerated, runGenerated } from "./generated-fleet.ts";
import type { GeneratedNode, RunningNode } from "./generated-node.ts";
import { cpuMs } from "./usage.ts";

/** Every node stores a segment once in this time, so a measurement lasts a multiple of it. */
export const STORE_CYCLE_MS = 120_000;
const DOMAIN_SIZE = 250;
const AUDITED_NODES = 200;
const PATIENCE_MS = 900_000;

let nextIndex = 0;

/** The shipped collector, with 50 rules and its default storage, and generated nodes that send to it. */
export class LoadedCollector {
  readonly nodes: RunningNode[] = [];

  private constructor(
    readonly fleet: LoopbackFleet,
    readonly direct: boolean,
  ) {}

  /** With `direct`, no node may aggregate, so each has its own connection to the collector. */
  static async start({ direct = false, config = {} } = {}): Promise<LoadedCollector> {
    const rules = { "fifty.json": fiftyRules(ORDINARY_HEADROOM) };
    return new LoadedCollector(await LoopbackFleet.start({ config, rules }), direct);
  }

  get pid(): number {
    return this.fleet.collector.pid;
  }

  /** Each node starts as soon as it has joined. */
  async add(count: number, atOnce?: number): Promise<void> {
    const { token, folder } = this.fleet;
    const [first, domainOf] = [nextIndex, (index: number) => `hall${Math.floor(index / DOMAIN_SIZE)}`];
    nextIndex += count;
    const joined = async (node: GeneratedNode): Promise<void> => {
      this.nodes.push(...(await runGenerated([node])).nodes);
    };
    await enrolGenerated({ token, folder, count, domainOf, mayAggregate: !this.direct, first, atOnce, joined });
  }

  /** Waits until every node is heard, by the way that it should be, and has replayed all that it had spooled. */
  async settle(): Promise<void> {
    const isSettled = ({ uplink, outbox, isInTree }: RunningNode): boolean =>
      uplink.connected && outbox.spoolBytes === 0 && (this.direct || isInTree);
    await until("the fleet has settled", () => sleep(500).then(() => this.nodes.every(isSettled)), PATIENCE_MS);
  }

  /** The collector's own health, by each metric's name with its labels. */
  async vitals(): Promise<Map<string, number>> {
    const address = socketAddress(this.fleet.data);
    const page = await new Promise<string>((resolve, reject) => {
      const asking = request({ socketPath: address.path, path: "/metrics?parts=collector", agent: false });
      asking
        .on("response", (response) => resolve(text(response)))
        .on("error", reject)
        .end();
    }).finally(() => address.release());
    return new Map([...page.matchAll(/^(wakeherd\S+) (\S+)$/gm)].map(([, name, value]) => [name!, Number(value)]));
  }

  /** The 99th percentile over the last minute. */
  async loopDelayMs(): Promise<number> {
    return 1000 * (await this.vitals()).get('wakeherd_event_loop_delay_seconds{which="p99"}')!;
  }

  /** Its use of the CPU over a while, as a share of a core and for each sample that it took in. */
  async cost(ms: number): Promise<{ cores: number; microsecondsPerSample: number }> {
    const samples = async () => (await this.vitals()).get("wakeherd_ingest_samples_total")!;
    const before = { samples: await samples(), cpuMs: cpuMs(this.pid), at: performance.now() };
    await sleep(ms);
    const usedMs = cpuMs(this.pid) - before.cpuMs;
    const cores = usedMs / (performance.now() - before.at);
    return { cores, microsecondsPerSample: (1000 * usedMs) / ((await samples()) - before.samples) };
  }

  /** How many readings are missing from history or stand in it twice, among nodes picked evenly from the fleet. */
  async wrongReadings(): Promise<number> {
    const { nodes } = this;
    const every = Math.ceil(nodes.length / AUDITED_NODES);
    const audited = nodes.filter((_, index) => index % every === 0).map((node) => ({ node, made: node.readings }));
    // Until the last of them has arrived.
    await sleep(3000);
    let wrong = 0;
    for (const { node, made } of audited) {
      const query = { fact: "load.one", nodes: node.name, since: "3h" };
      const [series] = await this.fleet.api("/query", { query });
      const stored: number = series?.points.length ?? 0;
      wrong += Math.max(0, made - stored, stored - node.readings);
    }
    return wrong;
  }

  /** How often a node was called `down` or `silent` since this time. */
  async verdictsSince(time: number): Promise<number> {
    const events = await this.fleet.api("/events", {
      query: { kind: "state", since: `${Date.now() - time}ms`, limit: 10_000 },
    });
    return events.filter(({ detail }) => detail.state === "down" || detail.state === "silent").length;
  }

  async end(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop()));
    await this.fleet.end();
  }
}
