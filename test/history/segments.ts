import { join } from "node:path";
import { onTestFinished } from "vitest";
import { historyConfig } from "../../collector/history/config.ts";
import { History } from "../../collector/history/history.ts";
import { openCore, scratch } from "../support/core.ts";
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

export function openHistory(path = join(scratch(), "collector.db")) {
  const core = openCore(path);
  const open = [];
  const config = historyConfig.parse(undefined);
  const history = new History(core, { config, path, open: (node) => open.filter((each) => each.node === node) });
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
  return { ...core, core, path, history, open, read, close };
}

/** What `read` gives for frames `first` to `last` of `segment`. */
export const run = (first, last) => Array.from({ length: last - first + 1 }, (_, at) => [first + at, first + at]);
