import { setMaxListeners } from "node:events";
import type { NodeId } from "../../shared/node.ts";
import type { Layout } from "../../shared/series.ts";
import type { MetricPoint } from "../../shared/prometheus/text.ts";
import { RestoreGaps } from "../backup/gaps.ts";
import type { Core } from "../core.ts";
import type { History } from "../history/history.ts";
import type { QuerySource } from "../history/source.ts";
import type { RemoteConfig } from "./config.ts";
import { Dictionary } from "./dictionary.ts";
import { Endpoint } from "./endpoint.ts";
import { Ledger } from "./ledger.ts";
import { NodeKeys } from "./node-keys.ts";
import { Outbox } from "./outbox.ts";
import { Report } from "./report.ts";
import { Sender } from "./sender.ts";
import { RemoteSource } from "./source.ts";
import { StoreApi } from "./store-api.ts";
import { RemoteWriter, type Clock } from "./writer.ts";

export interface RemoteParts {
  history: History;
  intake: { isReplaying(node: NodeId): boolean };
  /** The CA's. */
  fingerprint: string;
}

export interface Remote {
  /** Absent if the config gives no URL for queries. */
  source: QuerySource | undefined;
  points(): Iterable<MetricPoint>;
  close(): Promise<void>;
}

/** Puts the parts together, and sends nothing until the writer is run. */
export function assembleRemote(
  core: Core,
  config: RemoteConfig,
  parts: RemoteParts,
  clock: Clock,
): Remote & { round(): Promise<boolean>; run(): void } {
  const { fleet, database } = core;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const report = new Report(core, () => clock.steady());
  const dictionary = new Dictionary(database);
  const keys = new NodeKeys(core, parts.fingerprint);
  const endpoint = new Endpoint(new URL(config.write.reveal()), config);
  const sender = new Sender(endpoint, report, stop.signal);
  const api = config.query && new StoreApi(config.query.reveal(), config);
  const writer = new RemoteWriter({
    core,
    fleet,
    keys,
    sender,
    clock,
    history: parts.history,
    ledger: new Ledger(database),
    outbox: new Outbox(sender, config.job),
    thinning: { resolutionMs: config.resolution, tableOf: (layout: Layout) => dictionary.tableOf(layout) },
    isReplaying: (node) => parts.intake.isReplaying(node),
  });
  let running: Promise<void> | undefined;
  return {
    round: () => writer.round(),
    run: () => void (running = writer.run(stop.signal)),
    source: api && new RemoteSource(api, dictionary, keys, config.resolution, new RestoreGaps(database).all()),
    points: () => report.points(writer.backlogMs),
    async close() {
      stop.abort();
      await running;
      writer.close();
      endpoint.close();
      api?.close();
    },
  };
}

/** Remote write and read-back, if the config names a store. Close it before history. */
export function startRemote(core: Core, config: RemoteConfig | undefined, parts: RemoteParts): Remote | undefined {
  const clock: Clock = { wall: () => Date.now(), steady: () => performance.now() };
  if (!config) {
    new Report(core, () => clock.steady()).withdraw();
    return undefined;
  }
  const remote = assembleRemote(core, config, parts, clock);
  remote.run();
  return remote;
}
