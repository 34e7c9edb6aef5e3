import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import { Refusal } from "../../shared/refusal.ts";
import { callCollector } from "../client.ts";
import { claimAddresses, claimView } from "./addresses.ts";
import { Machine } from "./machine.ts";
import { writePlan, type Plan } from "./plan.ts";
import type { Processes } from "./processes.ts";
import type { Reaper } from "./reaper.ts";
import { holdSampleService, SAMPLE_NAME, samplePidFile } from "./sample-service.ts";
import { hearMagicPackets, newKeys, takeNotices } from "./stand-ins.ts";

const PATIENCE_MS = 90_000;
/** Several times in an agent's interval, so that no two of its readings find the same counters. */
const ADVANCE_MS = 250;

/** The demo's collector and machines. */
export class DemoFleet {
  readonly plan: Plan;
  readonly processes: Processes;

  private constructor(plan: Plan, processes: Processes) {
    this.plan = plan;
    this.processes = processes;
  }

  /** Resolves once every node is up. */
  static async start(folder: string, count: number, processes: Processes, reaper: Reaper): Promise<DemoFleet> {
    const machines: Machine[] = [];
    const [view, [own = "", ...addresses]] = [await claimView(), await claimAddresses(1 + count)];
    const wolPort = await hearMagicPackets((packet) => machines.forEach((machine) => machine.hear(packet)));
    const [keys, webhook] = [newKeys(), await takeNotices(own)];
    processes.signal.throwIfAborted();
    const plan = writePlan({ folder, view, own, addresses, wolPort, webhook, keys });
    machines.push(...plan.nodes.map((node) => new Machine(node, keys, processes)));
    keepMoving(machines, processes.signal);

    const fleet = new DemoFleet(plan, processes);
    await holdSampleService(plan.sample.folder, reaper);
    processes.start(SAMPLE_NAME, plan.sample.args, () => {});
    processes.start("collector", plan.collector, () => processes.failed("collector"));
    await fleet.#need("the collector to answer", () => fleet.call("/nodes").then(Boolean, () => false));
    await fleet.#need("the sample service", () => existsSync(samplePidFile(plan.sample.folder)));
    const { token } = await fleet.call<{ token: string }>("/tokens", {});
    for (const leads of [true, false])
      await fleet.#join(
        machines.filter(({ node }) => node.leads === leads),
        token,
      );
    return fleet;
  }

  call<Result>(route: string, body?: unknown): Promise<Result> {
    return callCollector<Result>({ data: this.plan.data }, route, { body, quiet: true });
  }

  /** Whether it came true in time. */
  async until(isDone: () => boolean | Promise<boolean>, patienceMs: number): Promise<boolean> {
    const deadline = performance.now() + patienceMs;
    while (!(await isDone())) {
      if (performance.now() > deadline) return false;
      await delay(100, undefined, { signal: this.processes.signal });
    }
    return true;
  }

  async #need(what: string, isDone: () => boolean | Promise<boolean>): Promise<void> {
    if (!(await this.until(isDone, PATIENCE_MS)))
      throw new Refusal(`the demo waited ${PATIENCE_MS / 1000} s for ${what}`);
  }

  async #join(machines: readonly Machine[], token: string): Promise<void> {
    for (const machine of machines) await machine.join(token);
    await this.#need("the agents to join", async () => {
      // The pool may switch the first off before the last has joined.
      for (const { name, state, role } of await this.call<NodeJson[]>("/nodes")) {
        const machine = machines.find(({ node }) => node.name === name);
        if (machine && state === "up" && (!machine.node.leads || role === "aggregator")) machine.hasJoined = true;
      }
      return machines.every(({ hasJoined }) => hasJoined);
    });
  }
}

function keepMoving(machines: readonly Machine[], signal: AbortSignal): void {
  let last = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    for (const machine of machines) machine.advance((now - last) / 1000);
    last = now;
  }, ADVANCE_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}
