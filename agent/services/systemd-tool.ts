import { execFile } from "node:child_process";
import { helper } from "../../shared/helpers.ts";
import { codeOf } from "../../shared/refusal.ts";

/** Runs one of systemd's own programs and gives what it printed. A failure's message is the program's first line. */
export function systemdTool(program: string, args: string[], timeoutMs = 10_000): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { timeout: timeoutMs, maxBuffer: 8 * 1024 * 1024, env: { PATH: process.env.PATH, LC_ALL: "C" } };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (codeOf(error) === "ENOENT") reject(new Error(`${program} is not installed`));
      else if (error.killed) reject(new Error(`${program} did not answer in time`));
      else reject(new Error(stderr.trim().split("\n")[0]?.replace(/\.$/, "") || `${program} failed`));
    });
    helper(child);
  });
}
