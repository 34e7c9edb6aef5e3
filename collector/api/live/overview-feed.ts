import { FactReader } from "./fact-reader.ts";
import { USUAL_FACTS } from "./fact-spec.ts";
import type { Changes, Feed, Send } from "./feed.ts";
import { needsAttention } from "./fleet-row.ts";
import type { Overview } from "./protocol.ts";
import type { Scene } from "./scene.ts";

const BINS = 20;
const MOST_LABELS = 50;
/** The means of a large fleet move slowly and cost the most, so those of 10,000 nodes are renewed every 3 s. */
const REST_MS_PER_NODE = 0.25;
const readers = [USUAL_FACTS.cpu, USUAL_FACTS.memory, USUAL_FACTS.disk].map((spec) => new FactReader(spec));

/** One pass, since reaching a node's samples in memory costs more than reading them. */
function usageOf({ core }: Scene, now: number): Overview["usage"] {
  const tallies = readers.map((reader) => ({ reader, bins: Array<number>(BINS).fill(0), sum: 0, count: 0 }));
  for (const node of core.fleet.all()) {
    for (const tally of tallies) {
      const percent = tally.reader.magnitude(node, now);
      if (percent === undefined) continue;
      tally.bins[Math.max(0, Math.min(BINS - 1, Math.floor((percent * BINS) / 100)))]!++;
      tally.sum += percent;
      tally.count++;
    }
  }
  return Object.fromEntries(
    tallies.map(({ reader, bins, sum, count }) => [reader.spec, { mean: count > 0 ? sum / count : null, bins }]),
  );
}

function attentionOf(scene: Scene): number {
  let count = 0;
  for (const node of scene.core.fleet.all()) if (needsAttention(node, scene)) count++;
  return count;
}

function labelsOf({ core }: Scene): string[] {
  const uses = new Map<string, number>();
  for (const node of core.fleet.all()) for (const label in node.labels) uses.set(label, (uses.get(label) ?? 0) + 1);
  const commonest = [...uses].sort((a, b) => b[1] - a[1]).slice(0, MOST_LABELS);
  return commonest.map(([label]) => label).sort();
}

/** The whole fleet in a few figures, once a second. Each is worked out again only when it may differ. */
export class Overviews {
  readonly #scene: Scene;
  #attention: number | undefined;
  #labels: string[] | undefined;
  #usage: Overview["usage"] = {};
  #usageAt = -Infinity;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  feed(send: Send): Feed {
    return {
      update: ({ tick }) => {
        if (tick) send(this.#scene.once("overview", () => this.#message()));
      },
    };
  }

  /** Call it before each round of the feeds' updates. */
  update({ nodes, alerts }: Changes): void {
    if (nodes || alerts) this.#attention = undefined;
    if (nodes) this.#labels = undefined;
  }

  #message(): string {
    const [scene, now] = [this.#scene, performance.now()];
    if (now - this.#usageAt >= scene.core.fleet.size * REST_MS_PER_NODE) {
      this.#usage = usageOf(scene, now);
      this.#usageAt = now;
    }
    const attention = (this.#attention ??= attentionOf(scene));
    const labels = (this.#labels ??= labelsOf(scene));
    return JSON.stringify({ topic: "overview", attention, labels, usage: this.#usage });
  }
}
