import { spawn, type ChildProcessByStdio } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, openSync } from "node:fs";
import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import type { Host } from "./shell.ts";
import type { Site } from "./workspace.ts";

const LONGEST_LINE = 500;
const KILL_AFTER_MS = 15_000;
/** Open MPI gives each rank a terminal, so C's output comes line by line. These have buffers of their own. */
const UNBUFFERED = { PYTHONUNBUFFERED: "1", GFORTRAN_UNBUFFERED_PRECONNECTED: "y" };

export interface Launch {
  /** A shell command, which may have options of its own. */
  mpirun: string;
  slots: number;
  token: string;
  hosts: readonly Host[];
  site: Site;
  isTest: boolean;
  /** Ends the ranks. */
  stop: AbortSignal;
  /** `at` is in ms since the launch. */
  heard(line: string, at: number): void;
}

export interface Started {
  stdout: Readable;
  stderr: Readable;
  /** `fault` is missing if the status was 0. */
  ended: Promise<{ ms: number; fault?: string }>;
}

function readLines(stream: Readable, heard: (line: string) => void): void {
  let begun = "";
  stream.on("data", (bytes: Buffer) => {
    const lines = (begun + bytes.toString()).split(/[\r\n]/).map((line) => line.slice(0, LONGEST_LINE));
    begun = lines.pop()!;
    for (const line of lines) if (line) heard(stripVTControlCharacters(line));
  });
}

export function startMpirun(launch: Launch): Started {
  const { slots, hosts, site, isTest, stop } = launch;
  stop.throwIfAborted();
  const passed = { ...UNBUFFERED, WAKEHERD_RUN: launch.token };
  const env = {
    // Open MPI would bind a host's only rank, with all its threads, to one core.
    ...(slots === 1 && { OMPI_MCA_hwloc_base_binding_policy: "none" }),
    // A test run has nothing to save before it ends.
    ...(isTest && { OMPI_MCA_odls_base_sigkill_timeout: "0" }),
    ...process.env,
    ...passed,
    WAKEHERD_API_TOKEN: undefined,
  };
  const args = [
    ["--host", hosts.map(({ target }) => `${target}:${slots}`).join(), "-n", `${slots * hosts.length}`],
    Object.keys(passed).flatMap((name) => ["-x", name]),
    ["--wdir", site.folder, ...site.command],
  ].flat();
  // A file can be read once more for each test run. Any other input is kept for the real one.
  const input = isTest && fstatSync(0).isFile() ? openSync("/dev/stdin", "r") : undefined;
  const began = performance.now();
  const child = spawn("sh", ["-c", `exec ${launch.mpirun} "$@"`, "sh", ...args], {
    env,
    stdio: [input ?? (isTest ? "ignore" : "inherit"), "pipe", "pipe"],
    // A second signal, as from the terminal, would have mpirun leave at once and abandon its ranks.
    detached: true,
  }) as ChildProcessByStdio<null, Readable, Readable>;
  if (input !== undefined) closeSync(input);
  const { stdout, stderr } = child;
  for (const stream of [stdout, stderr]) readLines(stream, (line) => launch.heard(line, performance.now() - began));

  const end = (): void => {
    child.kill("SIGTERM");
    const force = (): void => {
      child.kill("SIGKILL");
      for (const stream of [stdout, stderr]) stream.destroy();
    };
    setTimeout(force, KILL_AFTER_MS).unref();
  };
  stop.addEventListener("abort", end);
  const ended = once(child, "close").then(([status, signal]) => {
    stop.removeEventListener("abort", end);
    const ms = performance.now() - began;
    return status === 0 ? { ms } : { ms, fault: `mpirun ended with ${signal ?? `status ${status}`}` };
  });
  return { stdout, stderr, ended };
}
