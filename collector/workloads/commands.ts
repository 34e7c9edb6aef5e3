import { spawn } from "node:child_process";
import { once } from "node:events";
import * as z from "zod";
import { helper } from "../../shared/helpers.ts";
import { killGroup } from "../../shared/process-group.ts";
import { codeOf, Refusal } from "../../shared/refusal.ts";
import { workOfUnknownSize, type Standing, type Survey, type WorkloadManager } from "./workload.ts";

const MOST_OUTPUT = 4 * 1024 * 1024;
const NODE = "{node}";

const program = z
  .array(z.string(), { error: 'must be a program and its arguments, such as ["./enable.sh", "{node}"]' })
  .refine(([file]) => Boolean(file), "must start with a program");
const forNode = program.refine(
  (words) => words.some((word) => word.includes(NODE)),
  `must have "${NODE}" where the node's name goes`,
);

export const commandsSettings = z.strictObject({
  type: z.literal("commands").describe("Any scheduler, through your own programs"),
  status: program.describe('Prints a line for each node, such as "end1 enabled 3", and perhaps "waiting 5"'),
  enable: forNode.describe("Lets {node} take work"),
  disable: forNode.describe("Keeps new work from {node}"),
  drain: forNode.optional().describe("Asks for a disabled node's work to be moved"),
});

/** Gives what the program printed. An abort ends it together with all that it started. */
async function run([file, ...args]: string[], cwd: string, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const child = helper(spawn(file!, args, { cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] }));
  let output = "";
  let complaint = "";
  const kill = (): void => {
    child.stdout.destroy();
    child.stderr.destroy();
    killGroup(child);
  };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (output += text).length > MOST_OUTPUT && kill());
  child.stderr.setEncoding("utf8").on("data", (text: string) => (complaint = (complaint + text).slice(-300)));
  signal.addEventListener("abort", kill);
  try {
    await once(child, "close");
  } catch (error) {
    throw new Refusal(`${file} cannot be started (${codeOf(error)})`);
  } finally {
    signal.removeEventListener("abort", kill);
  }
  signal.throwIfAborted();
  if (output.length > MOST_OUTPUT) throw new Refusal(`${file} printed over 4 MiB`);
  if (child.exitCode === 0) return output;
  const ending = child.signalCode ? `was killed by ${child.signalCode}` : `exited with status ${child.exitCode}`;
  throw new Refusal([`${file} ${ending}`, complaint.trim()].filter(Boolean).join(": "));
}

function readStatus(output: string, wanted: ReadonlySet<string>): Survey {
  const nodes = new Map<string, Standing>();
  let waiting = 0;
  for (const line of output.split("\n").map((text) => text.trim())) {
    const [name = "", ...words] = line.split(/\s+/);
    const rest = words.join(" ").toLowerCase();
    if (name === "waiting" && /^\d+$/.test(rest)) waiting = Number(rest);
    else if (wanted.has(name)) {
      const [, state, running] = /^(enabled|disabled|withheld) (\d+)$/.exec(rest) ?? [];
      if (!state) throw new Refusal(`the status command printed "${line.slice(0, 80)}"; write "${name} enabled 3"`);
      if (nodes.has(name)) throw new Refusal(`the status command printed two lines for ${name}`);
      nodes.set(name, { state: state as Standing["state"], work: workOfUnknownSize("work", Number(running)) });
    }
  }
  return { nodes, waiting: workOfUnknownSize("work", waiting) };
}

/** Any scheduler, through programs that the operator provides. They run in the config's folder, without a shell. */
export function operatorCommands(settings: z.output<typeof commandsSettings>, folder: string): WorkloadManager {
  const step = (words: string[] | undefined) => async (node: string, signal: AbortSignal) => {
    const filled = words?.map((word) => word.replaceAll(NODE, () => node));
    if (filled) await run(filled, folder, signal);
  };
  return {
    name: "the workload manager",
    survey: async (nodes, signal) => readStatus(await run(settings.status, folder, signal), new Set(nodes)),
    cordon: (node, _, signal) => step(settings.disable)(node, signal),
    drain: step(settings.drain),
    uncordon: step(settings.enable),
  };
}
