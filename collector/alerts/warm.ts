import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { Log } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";
import { weightOf } from "../../shared/rules/feed.ts";
import type { NodeSubject } from "../../shared/rules/node-subject.ts";
import { loneWindow } from "../../shared/rules/window.ts";
import { tapOf, type Tap } from "../../shared/rules/wiring.ts";
import { freshForMs } from "../../shared/series.ts";
import type { PastSamples } from "./past.ts";

interface Cold {
  subject: NodeSubject;
  probe: string;
  taps: readonly Tap[];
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
    for (const feed of subject.feeds) {
      if (feed.cold) this.#queue.push({ subject, probe: feed.layout.probe, taps: feed.cold });
      feed.cold = undefined;
    }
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

  async #warm({ subject, probe, taps }: Cold): Promise<void> {
    const { profile } = subject;
    const first = subject.feedOf(probe)!;
    const now = performance.now();
    const toUnix = Date.now() - now;
    const windows = taps.map(({ signal, instance, window }) => {
      const live = tapOf(first.wiring, signal.key, instance);
      // Half a period allows for the delay between a sample's stored time and its arrival.
      const until = live ? window!.beganAt(first.state, first.windowOf(live)) + first.layout.periodMs / 2 : NaN;
      const past = loneWindow();
      return { key: signal.key, instance, window: window!, until: Number.isNaN(until) ? now : until, past };
    });
    const longestMs = windows.reduce((longest, { window }) => Math.max(longest, window.ms), 0);
    const from = Math.floor(now + toUnix - 1.1 * longestMs - freshForMs(first.layout));
    for await (const { time, samples } of this.#history.samples(subject.node.id, new Set([probe]), from, Date.now())) {
      for (const sample of samples) {
        const wiring = profile.wiring(sample.layout);
        for (const { key, instance, window, until, past } of windows) {
          const value = time - toUnix < until ? tapOf(wiring, key, instance)?.reader.read(sample) : undefined;
          if (typeof value === "number") window.add(past, 0, time - toUnix, value, weightOf(sample));
        }
      }
    }
    // The rules or the layout may have changed meanwhile.
    const feed = subject.feedOf(probe)!;
    for (const { key, instance, window, past } of windows) {
      const live = tapOf(feed.wiring, key, instance);
      if (live) window.precede(feed.state, feed.windowOf(live), past);
    }
  }
}
