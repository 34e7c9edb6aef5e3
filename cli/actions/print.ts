import type { ActionJson } from "../../collector/actions/record.ts";
import type { ClientOptions } from "../client.ts";
import { localTime } from "../local-time.ts";
import { printJson, printLine, printTable } from "../output.ts";

export type Verdict = Pick<ActionJson, "node" | "outcome" | "reason">;

const MOST_NAMES = 8;

export function someNames(names: readonly string[]): string {
  return (
    names.slice(0, MOST_NAMES).join() + (names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "")
  );
}

/** Nodes of which the gate says the same share a line. */
export function printVerdicts(verdicts: readonly Verdict[]): void {
  const alike = new Map<string, string[]>();
  for (const { node, outcome, reason } of verdicts) {
    const words = outcome === "refused" ? `refused: ${reason}` : reason;
    if (!alike.get(words)?.push(node)) alike.set(words, [node]);
  }
  printTable(
    [...alike],
    { COUNT: ([, nodes]) => nodes.length, NODES: ([, nodes]) => someNames(nodes), "THE GATE SAYS": ([words]) => words },
    "",
  );
}

export function printActions(actions: readonly ActionJson[], { json }: ClientOptions, whenEmpty = ""): void {
  if (json) return printJson(actions);
  printTable(
    actions,
    {
      ID: ({ id }) => id || null,
      TIME: ({ time }) => localTime(time),
      NODE: ({ node }) => node,
      ACTION: ({ action, target }) => [action, target].filter(Boolean).join(" "),
      BY: ({ by, why }) => (why ? `${by} (${why})` : by),
      OUTCOME: ({ outcome }) => outcome,
      REASON: ({ reason }) => reason,
    },
    whenEmpty,
  );
}

/** Prints what named commands wrote, each line after its node's name. */
export function printOutputs(actions: readonly ActionJson[]): void {
  for (const { node, output } of actions) {
    for (const line of output?.trimEnd().split("\n") ?? []) printLine(`${node}: ${line}`);
  }
}
