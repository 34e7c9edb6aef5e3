import type { ActionJson } from "../../collector/actions/record.ts";
import type { ClientOptions } from "../client.ts";
import { printJson, printLine, printTable } from "../output.ts";

export function printActions(actions: readonly ActionJson[], { json }: ClientOptions, whenEmpty = ""): void {
  if (json) return printJson(actions);
  printTable(
    actions,
    {
      ID: ({ id }) => id || null,
      TIME: ({ time }) => time.replace(/\.\d+/, ""),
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
