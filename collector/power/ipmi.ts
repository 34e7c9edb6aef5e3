import { execFile } from "node:child_process";
import { helper } from "../../shared/helpers.ts";
import type { Secret } from "../../shared/config/secret.ts";
import { codeOf } from "../../shared/refusal.ts";

export interface Bmc {
  host: string;
  port: number;
  user?: string;
  password?: Secret;
  cipher?: number;
}

/** Without a cipher suite, ipmitool can spend 10 s on asking an older BMC for its list. */
const TIMEOUT_MS = 45_000;

function ipmitool({ host, port, user, password, cipher }: Bmc, words: string[], signal: AbortSignal): Promise<string> {
  const login = [...(user ? ["-U", user] : []), ...(cipher ? ["-C", String(cipher)] : [])];
  // -E takes the password from the environment, which other accounts cannot read.
  const args = ["-I", "lanplus", "-H", host, "-p", String(port), ...login, "-E", ...words];
  const env = { PATH: process.env.PATH, LC_ALL: "C", IPMI_PASSWORD: password?.reveal() };
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    // As an option of `execFile`, the signal would keep each child that could not be started.
    const kill = (): boolean => child.kill();
    signal.addEventListener("abort", kill);
    const child = execFile("ipmitool", args, { env, timeout: TIMEOUT_MS }, (error, stdout, stderr) => {
      signal.removeEventListener("abort", kill);
      if (signal.aborted) return reject(signal.reason as Error);
      if (!error) return resolve(stdout);
      if (codeOf(error) === "ENOENT") return reject(new Error("ipmitool is not installed on the collector's machine"));
      const cause = error.killed ? "no answer in time" : stderr.trim().split("\n").at(-1)!.slice(0, 200);
      reject(new Error(`IPMI to ${host} failed (${cause || "ipmitool gave no reason"})`));
    });
    helper(child);
  });
}

export async function hasPower(bmc: Bmc, signal: AbortSignal): Promise<boolean> {
  const state = /Chassis Power is (on|off)/.exec(await ipmitool(bmc, ["chassis", "power", "status"], signal))?.[1];
  if (!state) throw new Error(`the BMC at ${bmc.host} does not say whether the power is on`);
  return state === "on";
}

/** `soft` is a short press of the power button. */
export async function setPower(bmc: Bmc, verb: "on" | "cycle" | "soft", signal: AbortSignal): Promise<void> {
  await ipmitool(bmc, ["chassis", "power", verb], signal);
}

/** Reads what `dcmi power reading` prints. A BMC with no meter says that its reading is deactivated, or 0. */
export function wattsIn(text: string): number | undefined {
  const watts = Number(/Instantaneous power reading:\s*(\d+) Watts/.exec(text)?.[1]);
  return watts > 0 && !text.includes("deactivated") ? watts : undefined;
}

export async function readWatts(bmc: Bmc, signal: AbortSignal): Promise<number | undefined> {
  return wattsIn(await ipmitool(bmc, ["dcmi", "power", "reading"], signal));
}
