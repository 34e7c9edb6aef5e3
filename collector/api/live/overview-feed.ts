import { FactReader } from "./fact-reader.ts";
import { USUAL_FACTS } from "./fact-spec.ts";
import type { Feed, Send } from "./feed.ts";
import { needsAttention } from "./fleet-row.ts";
import type { Overview } from "./protocol.ts";
import type { Scene } from "./scene.ts";

const BINS = 20;
const MOST_LABELS = 50;
const readers = [USUAL_FACTS.cpu, USUAL_FACTS.memory, USUAL_FACTS.disk].map((spec) => new FactReader(spec));

/** One pass, since reaching a node's samples in memory costs more than reading them. */
function overviewOf(scene: Scene): Overview {
  const now = performance.now();
  const tallies = readers.map((reader) => ({ reader, bins: Array<number>(BINS).fill(0), sum: 0, count: 0 }));
  const uses = new Map<string, number>();
  let attention = 0;
  for (const node of scene.core.fleet.all()) {
    if (needsAttention(node, scene)) attention++;
    for (const label in node.labels) uses.set(label, (uses.get(label) ?? 0) + 1);
    for (const tally of tallies) {
      const percent = tally.reader.magnitude(node, now);
      if (percent === undefined) continue;
      tally.bins[Math.max(0, Math.min(BINS - 1, Math.floor((percent * BINS) / 100)))]!++;
      tally.sum += percent;
      tally.count++;
    }
  }
  const commonest = [...uses].sort((a, b) => b[1] - a[1]).slice(0, MOST_LABELS);
  const usage = Object.fromEntries(
    tallies.map(({ reader, bins, sum, count }) => [reader.spec, { mean: count > 0 ? sum / count : null, bins }]),
  );
  return { attention, labels: commonest.map(([label]) => label).sort(), usage };
}

/** The whole fleet in a few figures, once a second. */
export function overviewFeed(scene: Scene, send: Send): Feed {
  return {
    update({ tick }) {
      if (tick) send(scene.once("overview", () => JSON.stringify({ topic: "overview", ...overviewOf(scene) })));
    },
  };
}
