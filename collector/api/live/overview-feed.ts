import { FactReader } from "./fact-reader.ts";
import { USUAL_FACTS } from "./fact-spec.ts";
import type { Feed, Send } from "./feed.ts";
import { needsAttention } from "./fleet-row.ts";
import type { Overview } from "./protocol.ts";
import type { Scene } from "./scene.ts";

const BINS = 20;
const MOST_LABELS = 50;
const readers = [USUAL_FACTS.cpu, USUAL_FACTS.memory, USUAL_FACTS.disk].map((spec) => new FactReader(spec));

function usageOf(reader: FactReader, { core }: Scene): Overview["usage"][string] {
  const now = performance.now();
  const bins = Array<number>(BINS).fill(0);
  let [sum, count] = [0, 0];
  for (const node of core.fleet.all()) {
    const percent = reader.magnitude(node, now);
    if (percent === undefined) continue;
    bins[Math.max(0, Math.min(BINS - 1, Math.floor((percent * BINS) / 100)))]!++;
    sum += percent;
    count++;
  }
  return { mean: count > 0 ? sum / count : null, bins };
}

function overviewOf(scene: Scene): Overview {
  const uses = new Map<string, number>();
  let attention = 0;
  for (const node of scene.core.fleet.all()) {
    if (needsAttention(node, scene)) attention++;
    for (const label in node.labels) uses.set(label, (uses.get(label) ?? 0) + 1);
  }
  const commonest = [...uses].sort((a, b) => b[1] - a[1]).slice(0, MOST_LABELS);
  const usage = Object.fromEntries(readers.map((reader) => [reader.spec, usageOf(reader, scene)]));
  return { attention, labels: commonest.map(([label]) => label).sort(), usage };
}

/** The whole fleet in a few figures, once a second. */
export function overviewFeed(scene: Scene, send: Send): Feed {
  return {
    update({ tick }) {
      if (tick) send({ topic: "overview", ...scene.once("overview", () => overviewOf(scene)) });
    },
  };
}
