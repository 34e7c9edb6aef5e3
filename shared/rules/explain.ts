import type { Alert, Evidence } from "../alert.ts";
import { formatDuration } from "../duration.ts";
import { heldMs } from "./hold.ts";
import { weighed } from "./ledger.ts";
import { evidenceOf, formatFact, formatValue } from "./message.ts";
import { namingOf } from "./naming.ts";
import { NodeSubject } from "./node-subject.ts";
import type { Condition, Input, Rule } from "./rule.ts";
import type { OpenAlert, Subject } from "./subject.ts";
import { ABSENT, truthOf, type Reading, type Truth } from "./verdict.ts";

export interface ExplainedCondition {
  /** `all`, `any`, `not`, or a comparison with its present values. */
  text: string;
  name: string | null;
  result: Truth;
  members: ExplainedCondition[];
}

export interface Explanation {
  instance: string;
  state: Alert["state"] | "quiet";
  /** A sentence that says why. */
  reason: string;
  /** `missing` says why a fact has no value. */
  facts: (Evidence & { missing: string | null })[];
  conditions: ExplainedCondition;
  clear: ExplainedCondition | null;
}

function whyMissing(input: Input, reading: Reading, subject: Subject): string | null {
  if (reading === ABSENT) return "the node does not have it";
  if (reading !== undefined) return null;
  if (input.kind === "group") return "too many of the group's nodes have no data";
  if (!(subject instanceof NodeSubject) || input.kind === "node") return "the collector does not know it now";
  if (!subject.feedOf(input.probe)?.sample) {
    return `no fresh sample from the ${input.probe} probe; the node is ${subject.node.state}`;
  }
  const noValue = "the last sample has no value for it";
  return input.window ? `readings do not cover the last ${formatDuration(input.window.ms)}, or ${noValue}` : noValue;
}

function reasonFor(rule: Rule, open: OpenAlert | undefined, holds: Truth, now: number): string {
  if (!open) return holds === false ? "its conditions do not hold" : "data that it needs is missing";
  const { hold } = open;
  if (hold.state === "pending") {
    return `its conditions have held for ${formatDuration(heldMs(hold, now)!)} of ${formatDuration(rule.forMs)}`;
  }
  if (hold.state === "unknown")
    return `data is missing, so it can neither ${hold.fired ? "act nor resolve" : "hold nor fire"}`;
  return holds === true ? "its conditions hold" : 'its conditions held, and "clear" has not since';
}

async function explainInstance(rule: Rule, subject: Subject, instance: string, now: number): Promise<Explanation> {
  const { slot, params } = namingOf(rule, instance);
  const open = subject.open.get(slot);
  const read = rule.inputs.map((input) => subject.read(input, instance, now));
  const readings = weighed(read, open);
  const facts = rule.inputs.map((input, index) => ({
    ...evidenceOf(input, params[index]!, read[index]),
    missing: whyMissing(input, read[index], subject),
  }));
  const valueAt = (index: number): string => formatValue(facts[index]!.value, rule.inputs[index]!.unit);

  const walk = async (condition: Condition, ifAbsent?: false): Promise<ExplainedCondition> => {
    const common = { name: condition.name ?? null, result: await truthOf(condition, readings, ifAbsent) };
    if ("input" in condition) {
      const { input, operator, against, value } = condition;
      const other = against === undefined ? JSON.stringify(value) : formatFact(facts[against]!);
      const present =
        against === undefined ? `it is ${valueAt(input)}` : `they are ${valueAt(input)} and ${valueAt(against)}`;
      return { ...common, text: `${formatFact(facts[input]!)} ${operator} ${other}; ${present}`, members: [] };
    }
    const [text, members] =
      "not" in condition
        ? ["not", [condition.not]]
        : "all" in condition
          ? ["all", condition.all]
          : ["any", condition.any];
    return { ...common, text, members: await Promise.all(members.map((member) => walk(member, ifAbsent))) };
  };
  const conditions = await walk(rule.conditions, false);
  const reason = reasonFor(rule, open, conditions.result, now);
  const clear = rule.clear ? await walk(rule.clear) : null;
  return { instance, state: open?.hold.state ?? "quiet", reason, facts, conditions, clear };
}

/** Why a rule is or is not firing now, for each of its instances. */
export function explain(rule: Rule, subject: Subject, now: number): Promise<Explanation[]> {
  const instances = subject instanceof NodeSubject ? [...subject.instancesOf(rule)] : [""];
  return Promise.all(instances.map((instance) => explainInstance(rule, subject, instance, now)));
}
