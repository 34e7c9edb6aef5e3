import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { Log } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";
import { weightOf, type Feed } from "../../shared/rules/feed.ts";
import type { NodeSubject } from "../../shared/rules/node-subject.ts";
import { loneWindow, type Window } from "../../shared/rules/window.ts";
import { tapOf, type Tap } from "../../shared/rules/wiring.ts";
import { freshForMs } from "../../shared/series.ts";
import type { PastSamples } from "./past.ts";

/** Probes whose windows reach no further back are read together, since history keeps such a stretch in one piece. */
const MOST_SHARED_MS = 1_800_000;

interface Cold {
  subject: NodeSubject;
  /** By probe. */
  taps: Map<string, readonly Tap[]>;
}

interface PastWindow {
  key: string;
  instance: string;
  window: Window;
  /** When the live one began. */
  until: number;
  state: Float64Array;
}

/** How much of a feed's past these windows need. */
function reachMsOf({ layout }: Feed, taps: readonly Tap[]): number {
  return 1.1 * taps.reduce((most, { window }) => Math.max(most, window!.ms), 0) + freshForMs(layout);
}

/** Empty windows for what came before the live ones of one feed. Times are by `performance.now()`. */
function pastOf(feed: Feed, taps: readonly Tap[], now: number): { since: number; windows: PastWindow[] } {
  const windows = taps.map(({ signal, instance, window }) => {
    const live = tapOf(feed.wiring, signal.key, instance);
    // Half a period allows for the delay between a sample's stored time and its arrival.
    const until = live ? window!.beganAt(feed.state, feed.windowOf(live)) + feed.layout.periodMs / 2 : NaN;
    const state = loneWindow();
    return { key: signal.key, instance, window: window!, until: Number.isNaN(until) ? now : until, state };
  });
  return { since: now - reachMsOf(feed, taps), windows };
}

/** Fills new windows from history, one node at a time, so that a restart or a new rule need not wait out their length. */
export class Warmer {
  readonly #history: PastSamples;
  readonly #log: Log;
  #queue: Cold[] = [];
  #isWorking = false;
  #isClosed = false;

  constructor(history: PastSamples, log: Log) {
    this.#history = history;
    this.#log = log;
  }

  consider(subject: NodeSubject): void {
    const short: Cold["taps"] = new Map();
    for (const feed of subject.feeds) {
      if (!feed.cold) continue;
      if (reachMsOf(feed, feed.cold) <= MOST_SHARED_MS) short.set(feed.layout.probe, feed.cold);
      else this.#queue.push({ subject, taps: new Map([[feed.layout.probe, feed.cold]]) });
      feed.cold = undefined;
    }
    if (short.size > 0) this.#queue.push({ subject, taps: short });
    if (!this.#isWorking && this.#queue.length > 0) void this.#work();
  }

  close(): void {
    this.#isClosed = true;
  }

  async #work(): Promise<void> {
    this.#isWorking = true;
    while (this.#queue.length > 0) {
      for (const cold of this.#queue.splice(0)) {
        await yieldToOthers();
        if (this.#isClosed) return;
        await this.#warm(cold).catch((error: unknown) => {
          if (!this.#isClosed) this.#log.warn(`cannot read history for the windows of rules: ${messageOf(error)}`);
        });
      }
    }
    this.#isWorking = false;
  }

  async #warm({ subject, taps }: Cold): Promise<void> {
    const { profile } = subject;
    const now = performance.now();
    const toUnix = Date.now() - now;
    const pasts = new Map([...taps].map(([probe, own]) => [probe, pastOf(subject.feedOf(probe)!, own, now)]));
    const from = Math.floor(toUnix + Math.min(...[...pasts.values()].map(({ since }) => since)));
    const moments = this.#history.samples(subject.node.id, new Set(taps.keys()), from, Date.now());
    for await (const { time, samples } of moments) {
      const at = time - toUnix;
      for (const sample of samples) {
        const { since, windows } = pasts.get(sample.layout.probe)!;
        if (at < since) continue;
        const wiring = profile.wiring(sample.layout);
        for (const { key, instance, window, until, state } of windows) {
          const value = at < until ? tapOf(wiring, key, instance)?.reader.read(sample) : undefined;
          if (typeof value === "number") window.add(state, 0, at, value, weightOf(sample));
        }
      }
    }
    for (const [probe, { windows }] of pasts) {
      // The rules or the layout may have changed meanwhile.
      const feed = subject.feedOf(probe)!;
      for (const { key, instance, window, state } of windows) {
        const live = tapOf(feed.wiring, key, instance);
        if (live) window.precede(feed.state, feed.windowOf(live), state);
      }
    }
  }
}
