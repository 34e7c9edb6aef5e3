import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { helper } from "../../../shared/helpers.ts";
import { killGroup } from "../../../shared/process-group.ts";
import { messageOf } from "../../../shared/refusal.ts";

export interface Program {
  argv: readonly string[];
  folder: string;
}

export interface Ran {
  /** Its exit status, or the signal that killed it. */
  ending: number | string;
  output: string;
  errors: string;
}

const MOST_KEPT_BYTES = 64 * 1024;
/** Reading what is thrown away still costs the agent its time. */
const FLOOD_BYTES = 4 * 1024 * 1024;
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

/** Runs a plugin to its end, or until `over` aborts. It rejects if the plugin gave nothing to judge. */
export async function runProgram({ argv, folder }: Program, over: AbortSignal): Promise<Ran> {
  const [file = "", ...args] = argv;
  // The agent's own environment holds its join token.
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, LC_ALL: "C.UTF-8" };
  const child = helper(spawn(file, args, { cwd: folder, env, detached: true, stdio: ["ignore", "pipe", "pipe"] }));
  await once(child, "spawn").catch((error: unknown) => {
    throw new Error(`the plugin cannot be started: ${messageOf(error)}`);
  });
  const end = (): void => {
    killGroup(child);
    child.stdout.destroy();
    child.stderr.destroy();
  };
  over.addEventListener("abort", end);
  if (over.aborted) end();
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
  if (isFlood) throw new Error("the plugin was killed, as it printed over 4 MiB");
  return { ending: child.signalCode ?? child.exitCode!, output: output(), errors: errors() };
}
