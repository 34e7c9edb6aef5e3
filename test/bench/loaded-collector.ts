import { request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { socketAddress } from "../../collector/api/socket-address.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { fiftyRules, ORDINARY_HEADROOM } from "./fifty-rules.ts";
import { Generators } from "./generators.ts";
import { cpuMs } from "./usage.ts";

/** Every node stores a segment once in this time, so a measurement lasts a multiple of it. */
export const STORE_CYCLE_MS = 120_000;
const AUDITED_NODES = 200;
const PATIENCE_MS = 900_000;

/** The shipped collector, with 50 rules and its default storage, and generated nodes that send to it. */
export class LoadedCollector {
  private constructor(
    readonly fleet: LoopbackFleet,
    readonly generators: Generators,
  ) {}

  /** With `direct`, no node may aggregate, so each has its own connection to the collector. */
  static async start({ direct = false, config = {} } = {}): Promise<LoadedCollector> {
    const rules = { "fifty.json": fiftyRules(ORDINARY_HEADROOM) };
    const fleet = await LoopbackFleet.start({ config, rules });
    return new LoadedCollector(
      fleet,
      new Generators({ token: fleet.token, folder: fleet.folder, mayAggregate: !direct }),
    );
  }

  get pid(): number {
    return this.fleet.collector.pid;
  }

  /** Waits until every node is heard, by the way that it should be, and has replayed all that it had spooled. */
  async settle(): Promise<void> {
    await until("the fleet has settled", () => sleep(500).then(() => this.generators.areAll("settled")), PATIENCE_MS);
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

  /** What `work` gives, and the worst `loopDelayMs` while it lasted. */
  async worstLoopDelay<Result>(work: () => Promise<Result>): Promise<[Result, number]> {
    const delays: Promise<number>[] = [];
    const timer = setInterval(() => delays.push(this.loopDelayMs()), 10_000);
    const result = await work().finally(() => clearInterval(timer));
    return [result, Math.max(...(await Promise.all([...delays, this.loopDelayMs()])))];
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
    const every = Math.ceil(this.generators.size / AUDITED_NODES);
    const made = await this.generators.readings(every);
    // Until the last of them has arrived.
    await sleep(3000);
    let wrong = 0;
    for (const [name, least] of made) {
      const [series] = await this.fleet.api("/query", { query: { fact: "load.one", nodes: name, since: "3h" } });
      const stored: number = series?.points.length ?? 0;
      wrong += Math.max(0, least - stored, stored - (await this.generators.readingsOf(name)));
    }
    return wrong;
  }

  /** How often one of the running nodes was called `down` or `silent` since this time. */
  async verdictsSince(time: number): Promise<number> {
    const events = await this.fleet.api("/events", {
      query: { kind: "state", nodes: this.generators.range, since: `${Date.now() - time}ms`, limit: 10_000 },
    });
    return events.filter(({ detail }) => detail.state === "down" || detail.state === "silent").length;
  }

  async end(): Promise<void> {
    await this.generators.end();
    await this.fleet.end();
  }
}
