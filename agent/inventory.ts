import { spawn } from "node:child_process";
import { installPath } from "../shared/install.ts";
import type { Inventory } from "../shared/node.ts";

const TIMEOUT_MS = 30_000;

/** Asks a short-lived child, so that neither systeminformation's memory nor a tool that hangs stays with the agent. */
export function readInventory(timeoutMs = TIMEOUT_MS): Promise<Inventory> {
  const child = spawn(process.execPath, [installPath("dist/agent.js"), "side-task", "inventory"], {
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
    // systeminformation runs `hostname -f`. With no attempts allowed, the resolver sends no query for it.
    env: { ...process.env, RES_OPTIONS: "attempts:0" },
  });
  return new Promise<string>((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error(`the inventory took longer than ${timeoutMs} ms`));
      // The whole group, for the tools that it started.
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, "SIGKILL");
    }, timeoutMs);
    let [output, errors] = ["", ""];
    child.on("error", reject).on("close", (status, signal) => {
      clearTimeout(timer);
      if (status === 0) resolve(output);
      else reject(new Error(`the inventory ended with ${status ?? signal}: ${errors.trim().slice(-300)}`));
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => (output += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (errors += text));
  }).then((output) => JSON.parse(output) as Inventory);
}
