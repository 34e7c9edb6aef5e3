import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

const entry = fileURLToPath(new URL("apart-main.ts", import.meta.url));

function call<Result>(wrapper: string[], moduleUrl: string, name: string, args: unknown[]): Promise<Result> {
  const node = [process.execPath, "--expose-gc", "--import", import.meta.resolve("tsx"), entry, moduleUrl, name];
  const [command, ...rest] = [...wrapper, ...node];
  // Whatever the child prints goes to standard error, which leaves standard output to the report.
  const child = spawn(command!, rest, { stdio: ["ignore", 2, 2, "ipc"], serialization: "advanced" });
  return new Promise((resolve, reject) => {
    let reply: { result: Result } | undefined;
    child.once("message", (message: { result: Result }) => (reply = message));
    child.once("error", reject);
    child.once("close", (status, signal) => {
      if (reply) resolve(reply.result);
      else reject(new Error(`${name}() of ${moduleUrl} failed with ${signal ?? `status ${status}`}`));
    });
    child.send(args);
  });
}

/** Calls a function that a module exports in a new process. Arguments and result are cloned, and `gc` is exposed. */
export function inOwnProcess<Result>(moduleUrl: string, name: string, ...args: unknown[]): Promise<Result> {
  return call([], moduleUrl, name, args);
}

/**
 * Like `inOwnProcess`, on a network that has only loopback, since some peers multicast or report home by default.
 * Every process that the function starts ends with it. Install peers first: apt cannot reach its mirror from there.
 *
 *     const figures = await inClosedNetwork<Figures>(import.meta.url, "measure", seconds);
 */
export function inClosedNetwork<Result>(moduleUrl: string, name: string, ...args: unknown[]): Promise<Result> {
  const user = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const unshare = ["unshare", ...user, "--net", "--pid", "--kill-child", "--mount-proc"];
  // The shell stays as process 1, to reap orphans at once.
  return call([...unshare, "sh", "-ec", 'ip link set lo up; "$@"; exit', "sh"], moduleUrl, name, args);
}
