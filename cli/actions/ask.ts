import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { AskedAction } from "../../collector/actions/action-routes.ts";
import { isOpen, type ActionJson } from "../../collector/actions/record.ts";
import { printable } from "../../shared/printable.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { callCollector, hostRanges, withCollector, type ClientOptions } from "../client.ts";
import { durationText } from "../program.ts";
import { printActions, printOutputs } from "./print.ts";

/** Actions outlast a restart of the collector, so the wait for them does too. */
const OUTAGE_MS = 60_000;

export interface AskOptions extends ClientOptions {
  wait: boolean;
  force?: boolean;
  within?: string;
  dryRun?: boolean;
}

/** Adds the options of every command that sets actions going. */
export function withTerms(command: Command, force = "pass a pause and the disruption budgets"): Command {
  return withCollector(command)
    .option("--no-wait", "return at once, while the collector goes on")
    .option("--force", force)
    .option("--within <duration>", "call off what has not begun by then (default: 1h)", durationText);
}

/** Starts the definition of a command that asks for one action on some nodes. */
export function onNodes(command: Command, force?: string): Command {
  return withTerms(command, force)
    .argument("<nodes>", "names or a host range", hostRanges)
    .option("--dry-run", "show what the gate would do, and do nothing");
}

async function outcomesOf(first: readonly ActionJson[], options: ClientOptions): Promise<ActionJson[]> {
  const actions = new Map(first.map((action) => [action.id, action]));
  const shown = new Set<string>();
  let heardAt = performance.now();
  for (let pause = 50; ; pause = Math.min(pause * 1.5, 1000)) {
    const open = [...actions.values()].filter(isOpen);
    if (open.length === 0) return [...actions.values()];
    for (const { id, code, node, reason } of options.json ? [] : open) {
      if (shown.has(code) || code === "sent") continue;
      shown.add(code);
      process.stderr.write(`${printable(`waiting: ${node} (action ${id}): ${reason}`)}\n`);
    }
    await sleep(pause);
    const body = { ids: open.map(({ id }) => id) };
    const found = await callCollector<ActionJson[]>(options, "/actions/find", { body }).catch((error: unknown) => {
      if (performance.now() - heardAt < OUTAGE_MS) return undefined;
      throw new Refusal(`${messageOf(error)}\nThe actions are still in its journal; see \`wakeherd actions --open\`.`);
    });
    if (found?.length === 0) throw new Refusal("the collector's log no longer has these actions");
    if (found) heardAt = performance.now();
    for (const action of found ?? []) actions.set(action.id, action);
  }
}

/** Waits for the outcomes unless told not to, prints them, and fails if any action failed or was refused. */
export async function follow(first: readonly ActionJson[], options: AskOptions): Promise<void> {
  const actions = options.wait && !options.dryRun ? await outcomesOf(first, options) : first;
  printActions(actions, options);
  if (!options.json) printOutputs(actions);
  if (actions.some(({ outcome }) => outcome === "failed" || outcome === "refused")) process.exitCode = 1;
}

export async function askFor(action: AskedAction, nodes: string, options: AskOptions): Promise<void> {
  const { force, within, dryRun } = options;
  const body = { nodes, action, force, within, dryRun };
  await follow(await callCollector<ActionJson[]>(options, "/actions", { body }), options);
}

export function defineServiceAction(command: Command, type: "restart" | "start" | "stop"): void {
  onNodes(command)
    .argument("<service>", "its name in the agent's config")
    .action((nodes: string, service: string, options: AskOptions) => askFor({ type, service }, nodes, options));
}
