import { spawn } from "node:child_process";
import { helper } from "../shared/helpers.ts";
import { installPath } from "../shared/install.ts";
import { killGroup } from "../shared/process-group.ts";

/**
 * Runs one of side-tasks.ts in a short-lived child and gives the JSON that it prints. Neither the memory of the
 * libraries that it loads nor a tool that hangs stays with the agent.
 */
export async function askSideTask<Answer>(
  task: string[],
  timeoutMs: number,
  env?: NodeJS.ProcessEnv,
  input = "",
): Promise<Answer> {
  const child = spawn(process.execPath, [installPath("dist/agent.js"), "side-task", ...task], {
    detached: true,
    env: { ...process.env, ...env },
  });
  helper(child);
  // A child that ends before it has read this says why by itself.
  child.stdin.on("error", () => {}).end(input);
  const printed = await new Promise<string>((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error(`the ${task[0]} task took longer than ${timeoutMs} ms`));
      // The whole group, for the tools that it started.
      if (child.exitCode === null && child.signalCode === null) killGroup(child);
    }, timeoutMs);
    let [output, errors] = ["", ""];
    child.on("error", reject).on("close", (status, signal) => {
      clearTimeout(timer);
      if (status === 0) resolve(output);
      else reject(new Error(`the ${task[0]} task ended with ${status ?? signal}: ${errors.trim().slice(-300)}`));
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => (output += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (errors += text));
  });
  return JSON.parse(printed) as Answer;
}
