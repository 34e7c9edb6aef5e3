import { spawn, type ChildProcess } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import { Refusal } from "../../shared/refusal.ts";
import { callCollector } from "../client.ts";
import { PROGRAM, type Plan, type PlannedNode } from "./plan.ts";
import type { Reaper } from "./reaper.ts";
import { holdSampleService, SAMPLE_NAME, samplePidFile } from "./sample-service.ts";

export const RETURN_AFTER_MS = 30_000;
const PATIENCE_MS = 90_000;
/** A token, a URL or a link to systemd in the environment is meant for some other fleet. */
const FOREIGN_VARIABLE = /^(WAKEHERD_|WATCHDOG_|NOTIFY_SOCKET$)/;

/** The demo's processes. */
export class DemoFleet {
  /** By node name, `collector` or the sample service's name. */
  readonly processes = new Map<string, ChildProcess>();
  /** Rejects when a process that the demo cannot do without has ended. */
  readonly failure: Promise<never>;
  readonly #folder: string;
  readonly #plan: Plan;
  readonly #reaper: Reaper;
  readonly #signal: AbortSignal;
  #fail: (error: Error) => void = () => {};
  #ready = false;

  constructor(folder: string, plan: Plan, reaper: Reaper, signal: AbortSignal) {
    this.#folder = folder;
    this.#plan = plan;
    this.#reaper = reaper;
    this.#signal = signal;
    this.failure = new Promise((_, reject) => (this.#fail = reject));
  }

  /** Resolves with a login link once every node is up. */
  async start(): Promise<string> {
    const { collector, nodes, sample } = this.#plan;
    await holdSampleService(sample.folder, this.#reaper);
    this.#spawn(SAMPLE_NAME, sample.args, () => {});
    this.#spawn("collector", collector, () => this.#failed("collector"));
    await this.#until("the collector to answer", () => this.#call("/nodes").then(Boolean, () => false));
    await this.#until("the sample service", () => existsSync(samplePidFile(sample.folder)));
    const { token } = await this.#call<{ token: string }>("/tokens", {});
    await this.#join(
      nodes.filter(({ leads }) => leads),
      token,
    );
    await this.#join(
      nodes.filter(({ leads }) => !leads),
      token,
    );
    this.#ready = true;
    return (await this.#call<{ url: string }>("/login-links", {})).url;
  }

  async #join(nodes: readonly PlannedNode[], token: string): Promise<void> {
    for (const node of nodes) this.#startAgent(node, { WAKEHERD_JOIN: token });
    await this.#until("the agents to join", async () => {
      const listed = await this.#call<NodeJson[]>("/nodes");
      const isReady = ({ name, leads }: PlannedNode): boolean =>
        listed.some((node) => node.name === name && node.state === "up" && (!leads || node.role === "aggregator"));
      return nodes.every(isReady);
    });
  }

  /** An agent that the user kills comes back, so that its return can be watched too. */
  #startAgent(node: PlannedNode, env: NodeJS.ProcessEnv = {}): void {
    const ended = (): void => {
      if (!this.#ready) return this.#failed(node.name);
      setTimeout(() => this.#signal.aborted || this.#startAgent(node), RETURN_AFTER_MS).unref();
    };
    this.#spawn(node.name, node.args, ended, env);
  }

  #spawn(name: string, args: readonly string[], ended: () => void, extra: NodeJS.ProcessEnv = {}): void {
    this.#signal.throwIfAborted();
    const inherited = Object.entries(process.env).filter(([key]) => !FOREIGN_VARIABLE.test(key));
    const env = { ...Object.fromEntries(inherited), ...extra };
    const child = spawn(process.execPath, [PROGRAM, ...args], {
      env,
      detached: true,
      stdio: ["ignore", "ignore", "pipe"],
    });
    child.on("error", this.#fail).on("close", () => this.#signal.aborted || ended());
    if (child.pid === undefined) return;
    this.processes.set(name, child);
    // The sample service reports to the reaper by itself, as its later copies must.
    if (name !== SAMPLE_NAME) this.#reaper.adopt(child.pid, new Promise((resolve) => child.on("exit", resolve)));
    child.stderr.on("data", (text: Buffer) => this.#signal.aborted || appendFileSync(this.#logOf(name), text));
  }

  #logOf(name: string): string {
    return join(this.#folder, `${name}.log`);
  }

  #failed(name: string): void {
    const log = existsSync(this.#logOf(name)) ? readFileSync(this.#logOf(name), "utf8") : "";
    const lastWords = log.trimEnd().split("\n").slice(-10).join("\n");
    this.#fail(new Refusal(`the demo ends, since its ${name} has stopped${lastWords && `:\n${lastWords}`}`));
  }

  #call<Result>(route: string, body?: unknown): Promise<Result> {
    return callCollector<Result>({ data: this.#plan.data }, route, { body });
  }

  async #until(what: string, isDone: () => boolean | Promise<boolean>): Promise<void> {
    const deadline = performance.now() + PATIENCE_MS;
    while (!(await isDone())) {
      if (performance.now() > deadline) throw new Refusal(`the demo waited ${PATIENCE_MS / 1000} s for ${what}`);
      await delay(50, undefined, { signal: this.#signal });
    }
  }
}
