import { join } from "node:path";
import { onTestFinished } from "vitest";
import { historyConfig } from "../../collector/history/config.ts";
import { History } from "../../collector/history/history.ts";
import { historyRoutes } from "../../collector/history/routes.ts";
import { fleetNode, openCore, scratch } from "../support/core.ts";
import { served } from "../support/routes.ts";
import { segmentBytes } from "./frames.ts";

export const T0 = Date.UTC(2027, 0, 1);

export const layoutOf = (probe, ...names) => ({ probe, periodMs: 1000, series: names.map((name) => ({ name })) });
const agentLayout = layoutOf("agent", "clock_skew_ms", "spool_bytes");

/** Frames `first` to `last`, a second apart, in which `agent.spoolBytes` is `valueAt(sequence)`. */
export function segment(first, last, { node = 1, boot = 7, offsetMs = T0, valueAt = (sequence) => sequence } = {}) {
  const frames = [];
  for (let sequence = first; sequence <= last; sequence++) {
    const values = Float64Array.of(0, valueAt(sequence));
    const deltas = Float64Array.of(0, valueAt(sequence) - valueAt(sequence - 1));
    frames.push({ time: sequence * 1000, samples: [{ layout: agentLayout, values, deltas, elapsedMs: 1000 }] });
  }
  return { node, boot, first, last, offsetMs, bytes: segmentBytes(frames) };
}

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** A store with its own clock, which stands at T0 and moves only by `pass`. */
export function openHistory({ path = join(scratch(), "collector.db"), config, now = T0, maxSize, remote } = {}) {
  const core = openCore(path);
  const open = [];
  const history = new History(core, {
    config: { ...historyConfig.parse(config), ...(maxSize && { maxSize }) },
    path,
    open: (node) => open.filter((each) => each.node === node),
    clock: () => now,
  });
  for (const id of [10, 2, 1]) core.fleet.add(fleetNode(id));
  const routes = served(historyRoutes(history, core.fleet, remote));
  const request = (query, init) => {
    const search = new URLSearchParams({ fact: "agent.spoolBytes", since: T0, until: T0 + DAY, ...query });
    return routes.request(`/query?${search.toString()}`, init);
  };
  const ask = async (query, init) => (await request(query, init)).json();
  /** With times in seconds after T0. */
  const points = async (query) =>
    (await ask(query)).flatMap((series) => series.points.map(([time, ...values]) => [(time - T0) / 1000, ...values]));
  /** Lets time pass, a day at a go, with all the merging and deleting that falls due. */
  const pass = (ms) => {
    do {
      now += Math.min(ms, DAY);
      while (history.tidy());
    } while ((ms -= DAY) > 0);
  };
  const count = (from) => core.database.get(`SELECT count(*) AS rows FROM ${from}`).rows;
  let closed = false;
  const close = () => {
    if (closed) return;
    closed = true;
    history.close();
    core.database.close();
  };
  onTestFinished(close);
  /** As [seconds after T0, value]. */
  const read = async (node = 1, from = 0, to = 2 * T0) => {
    const found = [];
    for await (const { time, samples } of history.samples(node, new Set(["agent"]), from, to)) {
      found.push([(time - T0) / 1000, samples[0].values[1]]);
    }
    return found;
  };
  return { ...core, core, path, history, open, read, close, routes, request, ask, points, pass, count };
}

/** What `read` gives for frames `first` to `last` of `segment`. */
export const run = (first, last) => Array.from({ length: last - first + 1 }, (_, at) => [first + at, first + at]);
