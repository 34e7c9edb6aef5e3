import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { Log } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";
import { weightOf, type Feed } from "../../shared/rules/feed.ts";
import type { NodeSubject } from "../../shared/rules/node-subject.ts";
import { Window } from "../../shared/rules/window.ts";
import type { PastSamples } from "./past.ts";

interface Cold {
  subject: NodeSubject;
  feed: Feed;
  cold: Feed["coldWindows"];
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
    for (const feed of subject.feeds.values()) {
      if (feed.coldWindows.length > 0) this.#queue.push({ subject, feed, cold: feed.coldWindows.splice(0) });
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

  async #warm({ subject, feed, cold }: Cold): Promise<void> {
    const { profile } = subject;
    const now = performance.now();
    const toUnix = Date.now() - now;
    const windows = cold.map(({ tap, window }) => ({ tap, window, past: new Window(tap.signal.window!) }));
    const longestMs = cold.reduce((longest, { tap }) => Math.max(longest, tap.signal.window!.ms), 0);
    const from = Math.floor(now + toUnix - 1.1 * longestMs - feed.freshForMs);
    for await (const { time, samples } of this.#history.samples(
      subject.node.id,
      new Set([feed.layout.probe]),
      from,
      Date.now(),
    )) {
      for (const sample of samples) {
        const { taps, positions } = profile.wiring(sample.layout);
        for (const { tap, window, past } of windows) {
          // Half a period allows for the delay between a sample's stored time and its arrival.
          if (time - toUnix > window.firstAt - sample.layout.periodMs / 2) continue;
          const value = taps[positions.get(tap.signal.key)?.get(tap.instance) ?? -1]?.reader.read(sample);
          if (typeof value === "number" && Number.isFinite(value)) past.record(time - toUnix, value, weightOf(sample));
        }
      }
    }
    for (const { window, past } of windows) window.precedeWith(past);
  }
}
