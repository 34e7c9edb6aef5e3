import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { formatDuration } from "../../shared/duration.ts";
import { helper } from "../../shared/helpers.ts";
import { killGroup } from "../../shared/process-group.ts";
import type { NamedCommand, PidService } from "../services/config.ts";
import { startTimeOf } from "../services/entries.ts";
import { liveProcess, readPidFile } from "../services/pid-file.ts";
import { inOwnUnit, killStartUnits, type Launcher } from "./launcher.ts";
import { outcome, type Outcome } from "./outcome.ts";

const MOST_OUTPUT_BYTES = 2048;
const PID_POLL_MS = 25;
/** How long output is awaited after the exit: a process that left the group may hold the pipe for good. */
const DRAIN_MS = 250;
/** The agent's join token and its link to systemd are not for the programs that it starts. */
const OWN_VARIABLE = /^(WAKEHERD_|WATCHDOG_|LISTEN_|NOTIFY_SOCKET$)/;

/** Starts a program as the leader of a new session, and so of a process group. */
function start([file = "", ...args]: string[], folder: string, output: "pipe" | "ignore"): ChildProcess {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OWN_VARIABLE.test(name)));
  return spawn(file, args, { cwd: folder, env, detached: true, stdio: ["ignore", output, output] });
}

/** How it ended, or `undefined` for success. Rejects if it could not be started. */
async function failureOf(child: ChildProcess): Promise<string | undefined> {
  await once(child, "exit");
  if (child.signalCode) return `was killed by ${child.signalCode}`;
  return child.exitCode === 0 ? undefined : `exited with status ${child.exitCode}`;
}

/** Runs a named command to its end, its timeout or `abort`, and leaves none of its processes behind. */
export async function runCommand(
  name: string,
  command: NamedCommand,
  launcher: Launcher,
  abort?: AbortSignal,
  mostOutputBytes = MOST_OUTPUT_BYTES,
): Promise<Outcome> {
  const child = helper(start(launcher(name, command, command.timeoutMs), command.folder, "pipe"));
  let tail = Buffer.alloc(0);
  const keep = (chunk: Buffer): void => void (tail = Buffer.concat([tail, chunk]).subarray(-mostOutputBytes));
  const streams = [child.stdout, child.stderr].map((stream) => stream?.on("data", keep));
  const drained = new Promise((resolve) => child.once("close", resolve));
  const kill = (): void => killGroup(child);
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    kill();
  }, command.timeoutMs);
  abort?.addEventListener("abort", kill);
  try {
    const ended = await failureOf(child);
    const failure = ended && timedOut ? `was killed at its timeout of ${formatDuration(command.timeoutMs)}` : ended;
    kill();
    await Promise.race([drained, delay(DRAIN_MS, undefined, { ref: false })]);
    return outcome(failure ? "failed" : "done", `The command ${name} ${failure ?? "succeeded"}.`, tail.toString());
  } finally {
    clearTimeout(timer);
    abort?.removeEventListener("abort", kill);
    for (const stream of streams) stream?.destroy();
  }
}

function runningPid(path: string): number | undefined {
  try {
    const pid = readPidFile(path)?.pid;
    return pid === undefined ? undefined : liveProcess(pid)?.pid;
  } catch {
    return undefined;
  }
}

/** The commands that outlasted their service's start time, by pid file. */
const overdue = new Map<string, ChildProcess>();

/**
 * Runs a command that starts a service. It may be the service itself and never return, so it has no timeout. But one
 * that has still started nothing by the next try is killed, since both might come through and start two copies.
 */
export async function launchService(
  name: string,
  service: PidService,
  verb: "restart" | "start",
  launcher: Launcher,
): Promise<Outcome> {
  const before = runningPid(service.pidFile);
  if (before === undefined) {
    const earlier = overdue.get(service.pidFile);
    if (earlier) killGroup(earlier);
    if (launcher === inOwnUnit) await killStartUnits(name);
  }
  const allowedMs = startTimeOf(service);
  const deadline = performance.now() + allowedMs;
  // With no pipe to its starter, the service does not get SIGPIPE when that ends.
  const child = start(launcher(name, service[verb]), service[verb].folder, "ignore");
  child.unref();
  const ended = failureOf(child).then((failure) =>
    outcome(failure ? "failed" : "done", `The ${verb} command of ${name} ${failure ?? "succeeded"}.`),
  );
  while (performance.now() < deadline) {
    const result = await Promise.race([ended, delay(PID_POLL_MS)]);
    if (result) return result;
    const pid = runningPid(service.pidFile);
    if (pid !== undefined && pid !== before) return outcome("done", `${name} now runs as process ${pid}.`);
  }
  overdue.set(service.pidFile, child);
  child.once("exit", () => overdue.get(service.pidFile) === child && overdue.delete(service.pidFile));
  return outcome("failed", `${name} wrote no new pid file within its start time of ${formatDuration(allowedMs)}.`);
}
