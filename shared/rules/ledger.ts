import type { Alert, AlertEnding } from "../alert.ts";
import type { Labels } from "../node.ts";
import { advance, heldMs, restoredHold, type Hold } from "./hold.ts";
import { evidenceOf, messageFor } from "./message.ts";
import { EVERY_INSTANCE, fingerprint, type Rule } from "./rule.ts";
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

/** The open instance, or else the one that all of a rule's facts name. */
function instanceOf({ param, inputs }: Rule, instance: string): Labels {
  if (param) return { [param]: instance };
  const [first, ...others] = inputs.flatMap((input) => (input.kind === "probe" && input.param ? input : []));
  if (!first || first.instance === EVERY_INSTANCE || others.some((other) => other.instance !== first.instance))
    return {};
  return { [first.param!]: first.instance! };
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
    const open = subject.open.size > 0 ? subject.open.get(alertKey(loaded.rule, subject, instance)) : undefined;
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
      for (const [key, { hold }] of open) {
        const ms = heldMs(hold, now);
        if (ms !== undefined) holds[key] = Math.floor(ms);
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

  end(subject: Subject, { alert }: OpenAlert, ending: AlertEnding): void {
    subject.open.delete(alert.key);
    if (subject.open.size === 0) this.subjects.delete(subject);
    this.#sink.end(alert.key, ending);
  }

  /** Withdraws the unknown alerts that no data will ever settle, and returns the others, to be judged again. */
  sweep(subject: Subject, now: number): OpenAlert[] {
    return [...subject.open.values()].filter((open) => {
      if (open.hold.state !== "unknown") return false;
      const since = open.hold.fired ? open.goneAt : open.unknownAt;
      if (since === undefined || now - since < GONE_AFTER_MS) return true;
      this.end(subject, open, "withdrawn");
      return false;
    });
  }

  #add(subject: Subject, open: OpenAlert): void {
    subject.open.set(open.alert.key, open);
    this.subjects.add(subject);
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
    const evidence = rule.inputs.map((input, index) => evidenceOf(input, instance, readings[index]));
    const time = this.#unixTime(now);
    const startsOver = !open || (open.hold.state === "unknown" && !open.hold.fired && (hold.from ?? now) === now);
    return {
      key: alertKey(rule, subject, instance),
      rule: rule.name,
      instance: instanceOf(rule, instance),
      ...about.address,
      level: rule.level,
      state: hold.state,
      since: startsOver ? time : open.alert.since,
      firedAt: open?.alert.firedAt ?? (hold.fired ? time : undefined),
      message: messageFor(rule, about, evidence),
      evidence,
      plan: planFor(rule, instance, about.offer),
    };
  }
}
