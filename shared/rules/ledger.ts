import type { Alert, AlertEnding } from "../alert.ts";
import { advance, heldMs, restoredHold, type Hold } from "./hold.ts";
import { evidenceOf, messageFor } from "./message.ts";
import { namingOf } from "./naming.ts";
import { fingerprint, type Rule } from "./rule.ts";
import { planFor } from "./steps.ts";
import type { OpenAlert, Subject } from "./subject.ts";
import { ABSENT, type Reading, type Verdict } from "./verdict.ts";
import type { LoadedRule } from "./wiring.ts";

/** How long an instance must stay away to be gone for good, and how long an alert that never fired stays unknown. */
const GONE_AFTER_MS = 300_000;

/** Where alerts go. It is called only when something has changed. */
export interface AlertSink {
  put(alert: Alert): void;
  end(key: string, ending: AlertEnding): void;
}

export interface Observation {
  readonly loaded: LoadedRule;
  readonly subject: Subject;
  readonly instance: string;
  readonly readings: readonly Reading[];
  readonly now: number;
  readonly confirmedAt: number;
}

export const RULE_KEY_PREFIX = "rule|";

export function alertKey(rule: Rule, subject: Subject, instance: string): string {
  return `${RULE_KEY_PREFIX}${rule.name}|${subject.id}|${instance}`;
}

/**
 * Something absent is missing data, unless the alert arose without it: then it cannot be the cause, and does not keep
 * the alert from resolving. That is a rule on a service or its check, on a node that has no such check.
 */
export function weighed(readings: readonly Reading[], open: OpenAlert | undefined): readonly Reading[] {
  if (!readings.includes(ABSENT)) return readings;
  const isExcused = (index: number): boolean => !open?.edited && open?.alert.evidence[index]?.value === null;
  return readings.map((reading, index) => (reading === ABSENT && !isExcused(index) ? undefined : reading));
}

/** Turns verdicts into alerts. */
export class Ledger {
  /** The subjects that have open alerts. */
  readonly subjects = new Set<Subject>();
  readonly #sink: AlertSink;
  readonly #unixTime: (now: number) => number;

  constructor(sink: AlertSink, unixTime: (now: number) => number) {
    this.#sink = sink;
    this.#unixTime = unixTime;
  }

  /** Returns a promise only if it has to wait for the engine. */
  enter(observation: Observation): Promise<void> | undefined {
    const { loaded, subject, instance, readings } = observation;
    const open = subject.open.size > 0 ? subject.open.get(namingOf(loaded.rule, instance).slot) : undefined;
    const verdict = loaded.judge.verdict(weighed(readings, open));
    if (verdict instanceof Promise) return verdict.then((known) => this.#apply(observation, open, known));
    this.#apply(observation, open, verdict);
    return undefined;
  }

  restore(place: Omit<Observation, "readings" | "confirmedAt">, alert: Alert, held: number | undefined): void {
    const { loaded, subject, instance, now } = place;
    const hold = restoredHold(alert.firedAt !== undefined, held, now);
    const open = {
      loaded,
      instance,
      hold,
      alert: { ...alert, state: hold.state },
      edited: false,
      unknownAt: now,
      wordedAt: now,
    };
    this.#add(subject, open);
    if (alert.state !== hold.state) this.#sink.put(open.alert);
  }

  /** For how many milliseconds each alert that has not fired has held, by its key. */
  holds(now: number): Record<string, number> {
    const holds: Record<string, number> = {};
    for (const { open } of this.subjects) {
      for (const { alert, hold } of open.values()) {
        const ms = heldMs(hold, now);
        if (ms !== undefined) holds[alert.key] = Math.floor(ms);
      }
    }
    return holds;
  }

  /** Hands each alert of these subjects to the new version of its rule, or withdraws it if there is none that speaks of the same things. */
  handOver(subjects: readonly Subject[], successorOf: (name: string) => LoadedRule | undefined): void {
    const scope = ({ rule }: LoadedRule): string => fingerprint([rule.param, rule.grouping]);
    for (const subject of subjects) {
      for (const open of subject.open.values()) {
        const successor = successorOf(open.loaded.rule.name);
        if (successor === open.loaded) continue;
        if (successor && scope(successor) === scope(open.loaded)) this.#adopt(subject, open, successor);
        else this.end(subject, open, "withdrawn");
      }
    }
  }

  #adopt(subject: Subject, open: OpenAlert, loaded: LoadedRule): void {
    const meaning = ({ rule }: LoadedRule): string => fingerprint([rule.inputs, rule.conditions, rule.clear]);
    open.edited ||= meaning(loaded) !== meaning(open.loaded);
    open.loaded = loaded;
    const { level } = loaded.rule;
    const plan = planFor(loaded.rule, open.instance, subject.about().offer);
    const isSame = level === open.alert.level && fingerprint(plan) === fingerprint(open.alert.plan);
    // Neither a hold nor new steps may rest on conditions that no longer exist.
    if (open.edited && !(open.hold.fired && isSame)) open.hold = restoredHold(open.hold.fired, undefined, 0);
    if (open.hold.from !== undefined) subject.dueAt = Math.min(subject.dueAt, open.hold.from + loaded.rule.forMs);
    if (isSame && open.hold.state === open.alert.state) return;
    this.#sink.put((open.alert = { ...open.alert, level, plan, state: open.hold.state }));
  }

  end(subject: Subject, { loaded, instance, alert }: OpenAlert, ending: AlertEnding): void {
    subject.open.delete(namingOf(loaded.rule, instance).slot);
    if (subject.open.size === 0) this.subjects.delete(subject);
    this.#sink.end(alert.key, ending);
  }

  /** Withdraws the unknown alerts that no data will ever settle, and returns the others, to be judged again. */
  sweep(subject: Subject, now: number): OpenAlert[] {
    const unsettled: OpenAlert[] = [];
    for (const open of subject.open.values()) {
      if (open.hold.state !== "unknown") continue;
      const since = open.hold.fired ? open.goneAt : open.unknownAt;
      if (since === undefined || now - since < GONE_AFTER_MS) unsettled.push(open);
      else this.end(subject, open, "withdrawn");
    }
    return unsettled;
  }

  #add(subject: Subject, open: OpenAlert): void {
    if (subject.open.size === 0) this.subjects.add(subject);
    subject.open.set(namingOf(open.loaded.rule, open.instance).slot, open);
  }

  #apply(observation: Observation, open: OpenAlert | undefined, verdict: Verdict): void {
    const { loaded, subject, instance, readings, now, confirmedAt } = observation;
    const hold = advance(open?.hold, verdict, loaded.rule.forMs, now, confirmedAt);
    if (!hold) return open && this.end(subject, open, open.edited ? "withdrawn" : "resolved");
    if (hold.from !== undefined) subject.dueAt = Math.min(subject.dueAt, hold.from + loaded.rule.forMs);
    if (!open) {
      const alert = this.#alert(observation, hold, undefined);
      this.#add(subject, { loaded, instance, hold, alert, edited: false, wordedAt: now });
      return this.#sink.put(alert);
    }
    if (open.edited && verdict.holds === false) return this.end(subject, open, "withdrawn");

    const isUnknown = hold.state === "unknown";
    const isGone = isUnknown && readings.includes(ABSENT) && !readings.includes(undefined);
    open.unknownAt = isUnknown ? (open.unknownAt ?? now) : undefined;
    open.goneAt = isGone ? (open.goneAt ?? now) : undefined;
    const before = open.alert;
    if (verdict.holds === true && (hold.state !== before.state || open.edited)) {
      open.alert = this.#alert(observation, hold, open);
      open.edited = false;
    } else if (hold.state !== before.state) open.alert = { ...before, state: hold.state };
    else if (verdict.holds === true && open.rewords) {
      const fresh = this.#alert(observation, hold, open);
      if (fresh.message !== before.message) open.alert = fresh;
    }
    open.rewords = false;
    open.hold = hold;
    if (open.alert !== before) this.#sink.put(open.alert);
  }

  /** The alert as it stands while its conditions hold. */
  #alert({ loaded: { rule }, subject, instance, readings, now }: Observation, hold: Hold, open?: OpenAlert): Alert {
    const about = subject.about();
    const naming = namingOf(rule, instance);
    const evidence = rule.inputs.map((input, index) => evidenceOf(input, naming.params[index]!, readings[index]));
    const time = this.#unixTime(now);
    const startsOver = !open || (open.hold.state === "unknown" && !open.hold.fired && (hold.from ?? now) === now);
    return {
      key: open?.alert.key ?? alertKey(rule, subject, instance),
      rule: rule.name,
      instance: about.address.instance ?? naming.instance,
      node: about.address.node,
      domain: about.address.domain,
      level: rule.level,
      state: hold.state,
      since: startsOver ? time : open.alert.since,
      firedAt: open?.alert.firedAt ?? (hold.fired ? time : undefined),
      message: messageFor(rule, about, evidence, naming.facts),
      evidence,
      plan: planFor(rule, instance, about.offer),
    };
  }
}
