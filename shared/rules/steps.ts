import type { Plan, Step } from "../action.ts";
import type { Offer } from "../node.ts";
import { comparisonsIn, EVERY_INSTANCE, type ProbeInput, type Rule, type Test } from "./rule.ts";

/** The input that says which service a rule's alert is about, if its conditions leave no doubt. */
export function serviceInputOf({ inputs, conditions }: Test): ProbeInput | undefined {
  const compared = comparisonsIn(conditions).map(({ input }) => inputs[input]!);
  for (const family of ["service.", "check."]) {
    const found = compared.filter((input): input is ProbeInput => input.fact.startsWith(family));
    const [first] = found;
    if (!first) continue;
    const agree = found.every(({ instance }) => instance === first.instance && instance !== EVERY_INSTANCE);
    return agree ? first : undefined;
  }
  return undefined;
}

/** A rule's plan for one alert, with the alert's own service filled in. A check stands for the service it watches. */
export function planFor(rule: Rule, instance: string, offer: Offer | undefined): Plan | undefined {
  if (!rule.plan) return undefined;
  const input = serviceInputOf(rule);
  const name = input?.instance ?? instance;
  const watched = input?.fact.startsWith("check.") && offer?.checks.find((check) => check.name === name)?.service;
  const fill = (step: Step): Step =>
    "service" in step && !step.service ? { ...step, service: watched || name } : step;
  return { steps: rule.plan.steps.map(fill), escalation: rule.plan.escalation.map(fill) };
}
