import type { Backlog } from "./backlog.ts";
import type { Ledger } from "./ledger.ts";
import type { Subject } from "./subject.ts";
import type { LoadedRule } from "./wiring.ts";

const MOST_REWORDED = 1000;

/** Puts questions about rules and subjects to the ledger, in the order in which they arose. */
export class Docket {
  readonly #ledger: Ledger;
  readonly #backlog: Backlog;
  readonly #applies: (loaded: LoadedRule, subject: Subject) => boolean;

  /** `applies` is asked when a question's turn comes, by when its rule or node may be gone. */
  constructor(ledger: Ledger, backlog: Backlog, applies: (loaded: LoadedRule, subject: Subject) => boolean) {
    this.#ledger = ledger;
    this.#backlog = backlog;
    this.#applies = applies;
  }

  /** The facts are read now, though the verdict on them may have to wait. */
  judge(loaded: LoadedRule, subject: Subject, instance: string, now: number): void {
    const readings = loaded.rule.inputs.map((input) => subject.read(input, instance, now));
    const confirmedAt = subject.confirmedAt(loaded.rule, now);
    const observation = { loaded, subject, instance, readings, now, confirmedAt };
    subject.waiting++;
    this.#backlog.run(() => {
      const entering = this.#applies(loaded, subject) ? this.#ledger.enter(observation) : undefined;
      if (entering) return entering.finally(() => subject.waiting--);
      subject.waiting--;
      return undefined;
    });
  }

  /** Judges the pending alerts whose time has come. */
  judgeRipe(subject: Subject, now: number): void {
    subject.dueAt = Infinity;
    for (const { loaded, instance, hold } of subject.open.values()) {
      const dueAt = (hold.from ?? Infinity) + loaded.rule.forMs;
      if (dueAt <= now) this.judge(loaded, subject, instance, now);
      else subject.dueAt = Math.min(subject.dueAt, dueAt);
    }
  }

  /** Looks again at the alerts that time alone can change. */
  review(now: number): void {
    for (const subject of this.#ledger.subjects) {
      if (now >= subject.dueAt) this.judgeRipe(subject, now);
      for (const { loaded, instance } of this.#ledger.sweep(subject, now)) this.judge(loaded, subject, instance, now);
    }
  }

  /** Brings up to date the messages of firing alerts that are at least this old, as far as one call's share goes. */
  reword(ageMs: number, now: number): void {
    let left = MOST_REWORDED;
    for (const subject of this.#ledger.subjects) {
      for (const open of subject.open.values()) {
        if (open.hold.state !== "firing" || now - open.wordedAt < ageMs) continue;
        if (left-- === 0) return;
        Object.assign(open, { wordedAt: now, rewords: true });
        this.judge(open.loaded, subject, open.instance, now);
      }
    }
  }

  withdraw(subject: Subject, picks: (loaded: LoadedRule) => boolean): void {
    if (isQuiet(subject)) return;
    this.#backlog.run(() => {
      for (const open of subject.open.values()) if (picks(open.loaded)) this.#ledger.end(subject, open, "withdrawn");
    });
  }
}

/** It has no alert, and none can come of what it has shown so far. */
export function isQuiet({ open, waiting }: Subject): boolean {
  return open.size === 0 && waiting === 0;
}
