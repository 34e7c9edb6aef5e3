import type { Readiness } from "../../shared/deployments/notes.ts";
import { hostAndPort, localAddresses } from "../../shared/net/interfaces.ts";
import { codeOf, messageOf } from "../../shared/refusal.ts";
import { sourceOf } from "../checks/source.ts";

const FAILURES_IN_A_ROW = 3;
/** A replica that has not answered yet is asked this often at first, so that it serves as soon as it can. */
const EAGER_MS = 100;

/** Asks one replica whether it serves. It is ready at the first pass, and unready after several failures. */
export class ReadinessCheck {
  /** `undefined` until there is a verdict. */
  passes: boolean | undefined;
  problem = "";
  readonly #settings: Readiness;
  readonly #port: number;
  readonly #changed: () => void;
  readonly #wasReady: boolean;
  #failures = 0;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  /** One that `wasReady` before the agent restarted is not given up at its first failure. */
  constructor(settings: Readiness, port: number, wasReady: boolean, changed: () => void) {
    [this.#settings, this.#port, this.#wasReady, this.#changed] = [settings, port, wasReady, changed];
    void this.#look();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  async #look(): Promise<void> {
    const problem = await this.#ask();
    if (this.#closed) return;
    const before = [this.passes, this.problem].join();
    this.#failures = problem ? this.#failures + 1 : 0;
    const isSpared = (this.passes ?? this.#wasReady) && this.#failures < FAILURES_IN_A_ROW;
    this.passes = !problem || isSpared;
    this.problem = this.passes ? "" : problem!;
    if ([this.passes, this.problem].join() !== before) this.#changed();
    const pause = Math.min(this.#settings.everyMs, this.passes ? Infinity : EAGER_MS * this.#failures);
    this.#timer = setTimeout(() => void this.#look(), pause).unref();
  }

  async #ask(): Promise<string | undefined> {
    const { path, address, everyMs, timeoutMs } = this.#settings;
    const over = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    try {
      const isOwn = address?.startsWith("127.") || localAddresses().some((each) => each.address === address);
      const [host, port] = [isOwn ? address! : "127.0.0.1", this.#port];
      const url = new URL(`http://${hostAndPort(host, port)}${path ?? ""}`);
      const source = await sourceOf(path ? { kind: "http", url } : { kind: "tcp", host, port }, everyMs);
      const late = new Promise<never>((_, reject) => {
        timer = setTimeout(() => reject(new Error("no answer in time")), timeoutMs);
      });
      return (await Promise.race([source.ask(over.signal), late])).problem;
    } catch (error) {
      return codeOf(error) === "ECONNREFUSED" ? "its port refuses connections" : messageOf(error);
    } finally {
      clearTimeout(timer);
      over.abort();
    }
  }
}
