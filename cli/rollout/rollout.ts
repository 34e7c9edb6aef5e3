import { setMaxListeners } from "node:events";
import { formatDuration } from "../../shared/duration.ts";
import { messageOf } from "../../shared/refusal.ts";
import { someAtOnce } from "../../shared/some-at-once.ts";
import type { Arrivals } from "./arrivals.ts";
import { failureOf, JOINED, NOT_UPGRADED } from "./install.ts";
import { runOverSsh, type SshSettings } from "./ssh.ts";

export interface HostResult {
  host: string;
  /** `skipped` means that the rollout was interrupted before this host's turn. */
  outcome: "up" | "unreachable" | "failed" | "skipped";
  /** Its name in the fleet. */
  node?: string;
  reason?: string;
}

export interface Plan extends SshSettings {
  script: string;
  parallel: number;
  /** For each host. */
  timeout: number;
}

/** Installs the agent on hosts, some at a time. One host's failure touches no other. */
export class Rollout {
  readonly results: HostResult[];
  /** What each host that has its turn is doing. */
  readonly busy = new Map<string, string>();
  readonly #plan: Plan;
  readonly #arrivals: Arrivals;

  constructor(hosts: readonly string[], plan: Plan, arrivals: Arrivals) {
    this.results = hosts.map((host) => ({ host, outcome: "skipped" }));
    this.#plan = plan;
    this.#arrivals = arrivals;
  }

  async run(finished: (result: HostResult) => void, stop: AbortSignal): Promise<void> {
    setMaxListeners(0, stop);
    await someAtOnce(this.results, this.#plan.parallel, async (result) => {
      if (stop.aborted) return;
      Object.assign(result, await this.#within(result.host, stop));
      this.busy.delete(result.host);
      finished(result);
    });
  }

  async #within(host: string, stop: AbortSignal): Promise<Omit<HostResult, "host">> {
    const { timeout } = this.#plan;
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const timer = setTimeout(end, timeout);
    stop.addEventListener("abort", end);
    try {
      return await this.#install(host, ended.signal);
    } catch (error) {
      if (!ended.signal.aborted) return { outcome: "failed", reason: messageOf(error) };
      const why = stop.aborted ? "interrupted" : `not done after ${formatDuration(timeout)} (--timeout)`;
      return { outcome: "failed", reason: `${why}, while ${this.busy.get(host)}` };
    } finally {
      clearTimeout(timer);
      stop.removeEventListener("abort", end);
    }
  }

  async #install(host: string, signal: AbortSignal): Promise<Omit<HostResult, "host">> {
    let id: string | undefined;
    let reason: string | undefined;
    const heard = (line: string): void => {
      id ??= JOINED.exec(line)?.[1];
      if (NOT_UPGRADED.test(line)) reason = line;
      const step = /^(Downloading|Waiting|Installing)\b/.exec(line)?.[1];
      if (step) this.busy.set(host, step.toLowerCase());
    };
    this.busy.set(host, "connecting");
    const result = await runOverSsh(host, this.#plan.script, this.#plan, heard, signal);
    if (id === undefined || result.status !== 0) return failureOf(result);
    this.busy.set(host, "coming up");
    const { name, approved } = await this.#arrivals.untilUp(id, signal);
    if (approved) return { outcome: "up", node: name, reason };
    const [wanted] = name.split("~");
    const remedy =
      wanted === name
        ? `node approve ${name}`
        : `node reclaim ${wanted}\` if it was reinstalled, or \`wakeherd node approve ${name}`;
    return { outcome: "up", node: name, reason: `it gets no actions until \`wakeherd ${remedy}\`` };
  }
}
