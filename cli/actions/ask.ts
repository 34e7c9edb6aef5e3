import type { Command } from "commander";
import type { AskedAction } from "../../collector/actions/action-routes.ts";
import type { ActionJson } from "../../collector/actions/record.ts";
import { durationText, hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { isSelective, selectedNames, withSelection, type Selection } from "../nodes/selection.ts";
import { confirm, mayAsk } from "../terminal/confirm.ts";
import { printActions, printOutputs, printVerdicts, type Verdict } from "./print.ts";
import { outcomesOf } from "./wait.ts";

export interface AskOptions extends ClientOptions, Selection {
  wait: boolean;
  force?: boolean;
  within?: string;
  dryRun?: boolean;
  yes?: boolean;
  drain?: boolean;
}

interface Definition<Options> {
  /** An argument after the nodes, such as the service. */
  target?: [name: string, description: string];
  /** What --force passes. */
  force?: string;
  /** It takes the machine away, and so waits for its work to move. */
  drains?: boolean;
  action(target: string, options: Options): AskedAction;
}

/** Adds the options of every command that sets actions going. */
export function withTerms(command: Command, force = "pass a pause and the disruption budgets"): Command {
  return withCollector(command)
    .option("--dry-run", "show what the gate would do, and do nothing")
    .option("-y, --yes", "do not ask first, as it does on a terminal before it disrupts several nodes")
    .option("--no-wait", "return at once, while the collector goes on")
    .option("--force", force)
    .option("--within <duration>", "call off what has not begun by then (default: 1h)", durationText);
}

/** Waits for the outcomes unless told not to, prints them, and fails if any action failed or was refused. */
export async function follow(first: readonly ActionJson[], options: AskOptions): Promise<void> {
  const actions = options.wait && !options.dryRun ? await outcomesOf(first, options) : first;
  printActions(actions, options);
  if (!options.json) printOutputs(actions);
  if (actions.some(({ outcome }) => outcome === "failed" || outcome === "refused")) process.exitCode = 1;
}

/** Shows what the gate says of several nodes, and returns only if the person then agrees. */
export async function confirmVerdicts(verdicts: readonly Verdict[]): Promise<void> {
  if (verdicts.length < 2) return;
  printVerdicts(verdicts);
  await confirm("Go ahead?");
}

async function askFor(action: AskedAction, given: string | undefined, options: AskOptions): Promise<void> {
  const { force, within, drain } = options;
  // The nodes are chosen once, so that those that were shown are those that are acted on.
  const nodes = await selectedNames(given, options);
  const send = (dryRun?: boolean): Promise<ActionJson[]> =>
    callCollector(options, "/actions", { body: { nodes, action, force, within, drain, dryRun } });
  const disrupts = !["wake", "start", "uncordon"].includes(action.type);
  if (disrupts && !options.dryRun && mayAsk(options)) await confirmVerdicts(await send(true));
  await follow(await send(options.dryRun), options);
}

/** Defines a command that asks for one action on nodes that are named, or selected, or both. */
export function defineAction<Options extends AskOptions>(command: Command, definition: Definition<Options>): Command {
  const [target, description] = definition.target ?? [];
  withSelection(withTerms(command, definition.force)).argument(
    "[nodes]",
    "names or a host range; not needed with --domain, --label, --state, --attention or --search",
    hostRanges,
  );
  if (definition.drains)
    command.option(
      "--no-drain",
      "do not wait for replicas, pods or virtual machines to move; a job is still waited for",
    );
  if (target) command.argument(`[${target}]`, description).usage(`[options] [nodes] <${target}>`);
  return command.action(() => {
    const options = command.opts<Options>();
    const words = [...command.args];
    const isShort = words.length < Number(Boolean(target)) + Number(!isSelective(options));
    if (isShort) {
      const wanted = "name the nodes, or choose them with --domain, --label, --state, --attention or --search";
      command.error(`error: ${wanted}${target ? `, and then name the ${target}` : ""}`);
    }
    const action = definition.action(target ? words.pop()! : "", options);
    return askFor(action, words.length > 0 ? words.join() : undefined, options);
  });
}

export function defineServiceAction(command: Command, type: "restart" | "start" | "stop"): Command {
  return defineAction(command, {
    target: ["service", "its name in the agent's config"],
    action: (service) => ({ type, service }),
  });
}
