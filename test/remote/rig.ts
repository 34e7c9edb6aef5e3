import { join } from "node:path";
import { onTestFinished } from "vitest";
import { historyConfig } from "../../collector/history/config.ts";
import { History } from "../../collector/history/history.ts";
import { historyRoutes } from "../../collector/history/routes.ts";
import { remoteConfig } from "../../collector/remote/config.ts";
import { assembleRemote } from "../../collector/remote/start.ts";
import { segmentBytes } from "../history/frames.ts";
import { fleetNode, openCore, scratch } from "../support/core.ts";
import { served } from "../support/routes.ts";

const layout = (probe, names, labels) => ({ probe, periodMs: 1000, series: names.map((name) => ({ name, labels })) });
export const uptime = layout("uptime", ["seconds"]);

/** A sample whose values are a function of the second, so that its deltas follow. */
export function sampleOf(of, second, valuesAt) {
  const [values, before] = [valuesAt(second), valuesAt(second - 1)];
  const deltas = values.map((value, at) => value - before[at]);
  return { layout: of, values: Float64Array.from(values), deltas: Float64Array.from(deltas), elapsedMs: 1000 };
}

/** A collector's history and remote write, with a clock that moves only as nodes report. Its time starts at `start`. */
export class Rig {
  /** Seconds since `start`. */
  second = 0;
  replaying = new Set();
  #path = join(scratch(), "collector.db");

  constructor(config, { nodes = 2, start = Date.UTC(2027, 0, 1), folder = ".", readings } = {}) {
    this.config = remoteConfig(folder).parse(config);
    this.nodes = Array.from({ length: nodes }, (_, at) => at + 1);
    this.start = start;
    this.readings = readings ?? ((_, second) => [sampleOf(uptime, second, (at) => [at])]);
    this.fingerprint = crypto.randomUUID();
    this.#open();
    onTestFinished(() => this.#close());
  }

  now = () => this.start + 1000 * this.second;

  /** The nodes report for so many seconds. */
  live(seconds, nodes = this.nodes) {
    const { fleet } = this.core;
    const from = this.second;
    for (; this.second < from + seconds; this.second++) {
      for (const node of nodes) fleet.receive(fleet.get(node), this.readings(node, this.second), this.now(), 0);
    }
    for (const node of nodes) this.store(node, from, this.second);
  }

  /** Puts a node's seconds into history alone, as a replay does. */
  store(node, from, until) {
    for (let first = from; first < until; first += 120) {
      const seconds = Array.from({ length: Math.min(120, until - first) }, (_, at) => first + at);
      const bytes = segmentBytes(seconds.map((at) => ({ time: 1000 * at, samples: this.readings(node, at) })));
      this.history.store([{ node, boot: 7, first: first + 1, last: seconds.at(-1) + 1, offsetMs: this.start, bytes }]);
    }
  }

  /** Runs rounds until nothing more is due. */
  async send() {
    while (await this.remote.round());
  }

  /** The nodes report, with rounds in between as in a running collector. */
  async stream(seconds, nodes) {
    for (let left = seconds; left > 0; left -= 5) {
      this.live(Math.min(5, left), nodes);
      await this.send();
    }
  }

  /** Every node stops, and what is left is sent. */
  async finish() {
    this.second += 40;
    await this.send();
  }

  /** With `crash`, the database stays as the last commit left it. */
  async restart({ crash = false } = {}) {
    const progress = this.core.database.get("SELECT progress FROM remote_progress").progress;
    await this.#close(() => crash && this.core.database.run("UPDATE remote_progress SET progress = ?", progress));
    this.#open();
  }

  /** The value of one of the collector's metrics on remote write. */
  metric(name, outcome) {
    const points = [...this.remote.points()].filter(({ family }) => family.name === `wakeherd_remote_write_${name}`);
    return points.find(({ labels }) => labels.outcome === outcome).value;
  }

  /** Asks the API, of a collector that has the readings locally or of one that has only the store. */
  async query(where, query) {
    const { fleet } = this.core;
    const bare = where === "remote" && this.#history(openCore(), ":memory:");
    const routes = served(historyRoutes(bare || this.history, fleet, bare ? this.remote.source : undefined));
    const search = new URLSearchParams({ since: this.start, until: this.now(), ...query });
    const answer = await (await routes.request(`/query?${search.toString()}`)).json();
    if (bare) bare.close();
    return answer;
  }

  #history(core, path) {
    return new History(core, { config: historyConfig.parse(undefined), path, open: () => [], clock: this.now });
  }

  #open() {
    const core = (this.core = openCore(this.#path));
    for (const node of this.nodes) core.fleet.add(fleetNode(node));
    this.history = this.#history(core, this.#path);
    const intake = { isReplaying: (node) => this.replaying.has(node) };
    const parts = { history: this.history, intake, fingerprint: this.fingerprint };
    this.remote = assembleRemote(core, this.config, parts, { wall: this.now, steady: () => 1000 * this.second });
  }

  async #close(lastly) {
    await this.remote.close();
    lastly?.();
    this.history.close();
    this.core.database.close();
  }
}
