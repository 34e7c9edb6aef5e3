import type { Labels } from "../node.ts";
import { formatFact, paramsOf } from "./message.ts";
import { EVERY_INSTANCE, type Rule } from "./rule.ts";

/** Nodes can make up instances without end. */
const MOST_REMEMBERED = 256;

/** What a rule's alerts about one instance have in common, whatever their subject and their readings. */
export interface Naming {
  /** Under which a subject keeps the alert. It is the same for every version of the rule. */
  readonly slot: string;
  readonly instance: Labels;
  /** For each input: its params, and how a message calls it. */
  readonly params: readonly Labels[];
  readonly facts: readonly string[];
}

/** The open instance, or else the one that all of a rule's facts name. */
function instanceOf({ param, inputs }: Rule, instance: string): Labels {
  if (param) return { [param]: instance };
  const [first, ...others] = inputs.flatMap((input) => (input.kind === "probe" && input.param ? input : []));
  if (!first || first.instance === EVERY_INSTANCE || others.some((other) => other.instance !== first.instance))
    return {};
  return { [first.param!]: first.instance! };
}

function newNaming(rule: Rule, instance: string): Naming {
  const params = rule.inputs.map((input) => paramsOf(input, instance));
  const facts = rule.inputs.map(({ fact }, index) => formatFact({ fact, params: params[index]! }));
  return { slot: `${rule.name}|${instance}`, instance: instanceOf(rule, instance), params, facts };
}

const remembered = new WeakMap<Rule, Map<string, Naming>>();

/** A fleet's alerts share it, since working it out costs as much as the rest of an alert. */
export function namingOf(rule: Rule, instance: string): Naming {
  let byInstance = remembered.get(rule);
  let naming = byInstance?.get(instance);
  if (naming) return naming;
  if (!byInstance || byInstance.size >= MOST_REMEMBERED) remembered.set(rule, (byInstance = new Map<string, Naming>()));
  byInstance.set(instance, (naming = newNaming(rule, instance)));
  return naming;
}
