import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { messageOf } from "../../shared/refusal.ts";

const entry = fileURLToPath(new URL("apart-main.ts", import.meta.url));

export interface Call {
  id: number;
  moduleUrl: string;
  name: string;
  args: unknown[];
}

/** A process that calls the functions that modules export. Arguments and results are cloned. */
export class OwnProcess {
  readonly #child: ChildProcess;
  readonly #ending: Promise<string>;
  readonly #waiting = new Map<number, { resolve(result: unknown): void; fail(ending: string): void }>();
  #calls = 0;

  /** `wrapper` is a command that runs the rest of its arguments, such as `nice`. */
  constructor(wrapper: string[] = []) {
    const [command, ...rest] = [...wrapper, process.execPath, "--import", import.meta.resolve("tsx"), entry];
    // Whatever the child prints goes to standard error, which leaves standard output to the report.
    const child = (this.#child = spawn(command!, rest, { stdio: ["ignore", 2, 2, "ipc"], serialization: "advanced" }));
    child.on("message", ({ id, result }: { id: number; result: unknown }) => {
      this.#waiting.get(id)!.resolve(result);
      this.#waiting.delete(id);
    });
    this.#ending = once(child, "exit").then(([status, signal]) => signal ?? `status ${status}`, messageOf);
    void this.#ending.then((ending) => this.#waiting.forEach((call) => call.fail(ending)));
  }

  /** A function that throws ends the process. */
  call<Result>(moduleUrl: string, name: string, ...args: unknown[]): Promise<Result> {
    return new Promise((resolve, reject) => {
      const fail = (ending: string): void => reject(new Error(`${name}() of ${moduleUrl} failed with ${ending}`));
      const call: Call = { id: ++this.#calls, moduleUrl, name, args };
      this.#waiting.set(call.id, { resolve, fail });
      this.#child.send(call, (error) => error && void this.#ending.then(fail));
    });
  }

  async end(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    await this.#ending;
  }
}

function call<Result>(wrapper: string[], moduleUrl: string, name: string, args: unknown[]): Promise<Result> {
  const child = new OwnProcess(wrapper);
  return child.call<Result>(moduleUrl, name, ...args).finally(() => child.end());
}

/** Makes one call in an `OwnProcess`. */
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
