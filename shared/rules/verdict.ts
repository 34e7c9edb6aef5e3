// json-rules-engine knows only true and false. To allow for missing data it is asked twice, with the comparisons that
// lack data first set against the answer and then for it. The answer is known only if both runs agree.
import { Engine, type TopLevelCondition } from "json-rules-engine";
import type { Comparison, Condition, Test } from "./rule.ts";

/** A reading of something that the node does not have at all, such as a check that its config does not name. */
export const ABSENT = Symbol("absent");

/** An input's value, `undefined` if it is missing, or `ABSENT`. */
export type Reading = unknown;

export type Truth = boolean | "unknown";

export interface Verdict {
  /** Whether the conditions hold. */
  readonly holds: Truth;
  /** Whether what resolves the alert holds. */
  readonly clears: Truth;
}

type EngineCondition = Extract<TopLevelCondition, { not: unknown }>["not"];
/** What stands for a comparison that lacks data: whether it favours the answer true, or nothing, to leave it out. */
type StandIn = (lack: "missing" | "absent") => boolean | undefined;

function lackOf({ input, against = input }: Comparison, readings: readonly Reading[]): "missing" | "absent" | false {
  const sides = [readings[input], readings[against]];
  return sides.includes(ABSENT) ? "absent" : sides.includes(undefined) && "missing";
}

function forEngine(
  condition: Condition,
  readings: readonly Reading[],
  standIn: StandIn,
  negated: boolean,
): EngineCondition | undefined {
  if ("input" in condition) {
    const { input, operator, against, value } = condition;
    const lack = lackOf(condition, readings);
    if (!lack) return { fact: `#${input}`, operator, value: against === undefined ? value : { fact: `#${against}` } };
    const favours = standIn(lack);
    return favours === undefined ? undefined : { fact: "true", operator: "equal", value: favours !== negated };
  }
  if ("not" in condition) {
    const not = forEngine(condition.not, readings, standIn, !negated);
    return not && { not };
  }
  const members = ("all" in condition ? condition.all : condition.any).flatMap(
    (member) => forEngine(member, readings, standIn, negated) ?? [],
  );
  if (members.length === 0) return undefined;
  return "all" in condition ? { all: members } : { any: members };
}

async function ask(condition: EngineCondition | undefined, readings: readonly Reading[]): Promise<Truth> {
  if (!condition) return "unknown";
  const facts: Record<string, unknown> = { true: true };
  for (const [index, reading] of readings.entries()) if (reading !== ABSENT) facts[`#${index}`] = reading;
  // An engine serves one run: overlapping runs on one lose each other's events.
  const engine = new Engine([{ conditions: { all: [condition] }, event: { type: "holds" } }]);
  try {
    return (await engine.run(facts)).events.length > 0;
  } catch (error) {
    // What a path picks has no declared type, and may not be the list that the operator needs.
    if (error instanceof TypeError) return "unknown";
    throw error;
  }
}

/** `ifAbsent` is how a comparison of something absent counts: against the answer, or not at all. */
export async function truthOf(condition: Condition, readings: readonly Reading[], ifAbsent?: false): Promise<Truth> {
  const assuming = (favours: boolean): Promise<Truth> =>
    ask(
      forEngine(condition, readings, (lack) => (lack === "missing" ? favours : ifAbsent), false),
      readings,
    );
  const atWorst = await assuming(false);
  if (atWorst !== false || !readings.includes(undefined)) return atWorst;
  return (await assuming(true)) === false ? false : "unknown";
}

export async function verdictOf({ conditions, clear }: Test, readings: readonly Reading[]): Promise<Verdict> {
  const holds = await truthOf(conditions, readings, false);
  return { holds, clears: clear ? await truthOf(clear, readings) : holds === "unknown" ? holds : !holds };
}
