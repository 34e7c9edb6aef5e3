import { spawn, type ChildProcess, type StdioOptions } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, readlinkSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const CACHE = "/var/cache/wakeherd-lab";
/** Longer than the CLI waits for an answer, and than systemd waits for a unit. */
const COMMAND_LIMIT_MS = 100_000;

export interface Result {
  /** Null if a signal ended the command. */
  status: number | null;
  stdout: string;
  stderr: string;
}

/** A line for `sh -e`, or a program and its arguments. */
export type Command = string | readonly string[];

export const argvOf = (command: Command) => (typeof command === "string" ? ["sh", "-ec", command] : [...command]);
export const writeCommand = (path: string) => ["sh", "-ec", 'mkdir -p "${0%/*}"; cat >"$0"', path];
export const labFile = (name: string) => fileURLToPath(new URL(name, import.meta.url));

export async function resultOf(child: ChildProcess, input = ""): Promise<Result> {
  // A command need not read its input.
  child.stdin!.on("error", () => {}).end(input);
  const [stdout, stderr] = await Promise.all([text(child.stdout!), text(child.stderr!), once(child, "close")]);
  return { status: child.exitCode, stdout, stderr };
}

export function outputOf({ status, stdout, stderr }: Result, command: Command): string {
  if (status !== 0) throw new Error(`\`${[command].flat().join(" ")}\` failed with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** The hosts' shared root, built on first use and again whenever its recipe changes. */
export async function baseRoot(): Promise<string> {
  const recipe = labFile("build-base.sh");
  const base = `${CACHE}/base-${createHash("sha256").update(readFileSync(recipe)).digest("hex").slice(0, 12)}`;
  mkdirSync(CACHE, { recursive: true });
  outputOf(await resultOf(spawn("flock", [`${CACHE}/lock`, recipe, base])), recipe);
  return base;
}

/** The namespaces that contain a lab. Its network has no route out, and serves as the switches and the router. */
export class Holder {
  readonly #process: ChildProcess;
  readonly #pid: number;
  readonly #namespace: string;

  private constructor(child: ChildProcess, pid: number) {
    this.#process = child;
    this.#pid = pid;
    this.#namespace = readlinkSync(`/proc/${pid}/ns/pid`);
    if (this.#namespace === readlinkSync("/proc/self/ns/pid")) throw new Error("the lab has no PID namespace");
  }

  static async start(): Promise<Holder> {
    // Detached, so that it outlives a Ctrl-C for long enough to clean up.
    const child = spawn(labFile("holder.sh"), { stdio: ["pipe", "pipe", "inherit"], detached: true });
    await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
    if (child.exitCode !== null) throw new Error("the lab's namespaces could not be made");
    const childOf = async (pid: number) => Number((await resultOf(spawn("pgrep", ["--parent", `${pid}`]))).stdout);
    return new Holder(child, await childOf(await childOf(child.pid!)));
  }

  spawn(command: Command, stdio: StdioOptions = "pipe"): ChildProcess {
    if (this.#process.exitCode !== null || readlinkSync(`/proc/${this.#pid}/ns/pid`) !== this.#namespace) {
      throw new Error("the lab has ended");
    }
    return spawn("nsenter", ["--target", `${this.#pid}`, "--mount", "--net", "--pid", ...argvOf(command)], { stdio });
  }

  /** Runs a command to its end. One that hangs is named, with what the lab's processes are waiting for. */
  async run(command: Command, input?: string): Promise<Result> {
    const limit = new AbortController();
    const late = setTimeout(COMMAND_LIMIT_MS, undefined, { signal: limit.signal });
    const result = await Promise.race([resultOf(this.spawn(command), input), late]).finally(() => limit.abort());
    if (result) return result;
    const { stdout } = await resultOf(this.spawn("ps -e --forest -o pid,stat,etimes,time,wchan:24,args --width 200"));
    const error = new Error(`\`${[command].flat().join(" ")}\` did not end:\n${stdout}`);
    // A poll would try again and say nothing.
    console.error(error);
    throw error;
  }

  async exec(command: Command, input?: string): Promise<string> {
    return outputOf(await this.run(command, input), command);
  }

  async write(path: string, content: string): Promise<void> {
    await this.exec(writeCommand(path), content);
  }

  async end(): Promise<void> {
    if (this.#process.exitCode !== null) return;
    this.#process.stdin!.end();
    await once(this.#process, "exit");
  }
}
