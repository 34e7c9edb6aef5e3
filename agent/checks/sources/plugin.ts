import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { PluginTarget } from "../../../shared/checks/check.ts";
import { messageOf } from "../../../shared/refusal.ts";
import { MetricList } from "../metric-list.ts";
import { parsePluginOutput } from "../plugin-output.ts";
import { killGroup } from "../process-group.ts";
import { OwnFault, type Attempt, type Source } from "../source.ts";

const MOST_KEPT_BYTES = 64 * 1024;
/** Reading what is thrown away still costs the agent its time. */
const FLOOD_BYTES = 4 * 1024 * 1024;
const LONGEST_TEXT = 4096;
/** How long output is awaited after the exit: a process that left the group may hold the pipe for good. */
const DRAIN_MS = 250;

/** Keeps the start of a stream. What it gives does not end in a cut number. */
function startOf(stream: Readable, flooded: () => void): () => string {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on("data", (chunk: Buffer) => {
    if (size < MOST_KEPT_BYTES) chunks.push(chunk);
    if ((size += chunk.length) > FLOOD_BYTES) flooded();
  });
  return () => {
    const text = Buffer.concat(chunks).toString("utf8", 0, MOST_KEPT_BYTES);
    return size <= MOST_KEPT_BYTES ? text : text.slice(0, Math.max(text.lastIndexOf(" "), text.lastIndexOf("\n"), 0));
  };
}

function verdictOf(ending: number | string, summary: string): Attempt {
  if (ending === 0) return {};
  if (ending === 1) return { warning: summary };
  if (ending === 2) return { problem: summary };
  const how = typeof ending === "string" ? `was killed by ${ending}` : `exited with status ${ending}`;
  return { problem: ending === 3 ? summary : `the plugin ${how}: ${summary}`, inconclusive: true };
}

async function run(target: PluginTarget, over: AbortSignal): Promise<Attempt> {
  const [file = "", ...args] = target.argv;
  // The agent's own environment holds its join token.
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, LC_ALL: "C.UTF-8" };
  const child = spawn(file, args, { cwd: target.folder, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn").catch((error: unknown) => {
    throw new OwnFault(`the plugin cannot be started: ${messageOf(error)}`);
  });
  const end = (): void => {
    killGroup(child);
    child.stdout.destroy();
    child.stderr.destroy();
  };
  over.addEventListener("abort", end);
  let isFlood = false;
  const flooded = (): void => {
    isFlood = true;
    end();
  };
  const [output, errors] = [startOf(child.stdout, flooded), startOf(child.stderr, flooded)];
  const drained = new Promise((resolve) => child.once("close", resolve));
  await once(child, "exit");
  killGroup(child);
  await Promise.race([drained, delay(DRAIN_MS, undefined, { ref: false })]);
  if (isFlood) throw new OwnFault("the plugin was killed, as it printed over 4 MiB");

  const parsed = parsePluginOutput(output());
  const text = (parsed.text || errors().trim()).slice(0, LONGEST_TEXT);
  const ending = child.signalCode ?? child.exitCode!;
  // sh and Python exit with 2, and Perl can, when the script itself is faulty. A plugin's verdict has its text.
  if (ending === 2 && output().trim() === "" && text !== "") throw new OwnFault(`the plugin broke: ${text}`);
  const list = new MetricList(target);
  for (const metric of parsed.metrics) if (list.wants(metric.name)) list.add(metric);
  const verdict = verdictOf(ending, text.split("\n")[0] || "it printed no text");
  return {
    warning: list.warning,
    ...verdict,
    text,
    metrics: list.metrics.length > 0 || !verdict.problem ? list.metrics : undefined,
  };
}

export function pluginSource(target: PluginTarget): Source {
  return { ask: (over) => run(target, over) };
}
