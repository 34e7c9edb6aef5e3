import type { ExplanationJson } from "../../collector/alerts/rule-json.ts";
import { describeAction } from "../../shared/action.ts";
import type { ExplainedCondition } from "../../shared/rules/explain.ts";
import { formatFact } from "../../shared/rules/message.ts";
import type { TransitionJson } from "../../shared/rules/replay.ts";
import { printLine, printTable } from "../output.ts";

function printCondition({ text, name, result, members }: ExplainedCondition, depth: number): void {
  printLine(`  ${String(result).padEnd(8)}${"  ".repeat(depth)}${text}${name === null ? "" : ` (${name})`}`);
  for (const member of members) printCondition(member, depth + 1);
}

export function printExplanation({ rule, node, skipped, instances }: ExplanationJson): void {
  if (skipped) printLine(`${rule} is not judged on ${node}: ${skipped}.`);
  for (const { instance, state, reason, facts, conditions, clear } of instances) {
    printLine(`${rule} on ${node}${instance ? ` for ${instance}` : ""} is ${state}: ${reason}.`);
    printCondition(conditions, 0);
    if (clear) printCondition({ ...clear, text: `clear: ${clear.text}` }, 0);
    for (const fact of facts) if (fact.missing) printLine(`  ${formatFact(fact)} is missing: ${fact.missing}.`);
  }
}

export function printTransitions(transitions: readonly TransitionJson[]): void {
  printTable(
    transitions,
    {
      TIME: ({ time }) => time,
      RULE: ({ rule }) => rule,
      ...(transitions.some(({ node }) => node !== null) && { NODE: ({ node }: TransitionJson) => node }),
      STATE: ({ state }) => state,
      ACTIONS: ({ actions }) => actions.map(describeAction).join(", ") || null,
      MESSAGE: ({ state, message }) => (state === "firing" ? message : `was: ${message}`),
    },
    "No rule would have fired.",
  );
}
