import { EventEmitter } from "node:events";
import * as z from "zod";
import { pathFrom } from "../../../shared/config/fields.ts";
import { Refusal } from "../../../shared/refusal.ts";
import { byNodeName } from "../node-names.ts";
import type { PoolsLink, Survey, WorkloadManager } from "../workload.ts";
import { askGateway } from "./gateway.ts";
import { readStatus, type SlurmNode } from "./status.ts";

/** A pool's nodes, by Wakeherd's names. */
export type SlurmNodes = ReadonlyMap<string, SlurmNode>;

export function slurmSettings(folder: string): z.ZodObject & z.ZodType<{ socket: string }> {
  return z.strictObject({
    type: z.literal("slurm").describe("A Slurm cluster"),
    socket: pathFrom(folder).prefault("/run/wakeherd-slurm.sock").describe("Where the gateway to Slurm listens"),
  });
}

/** Slurm decides which nodes are on. That is read from its states, so a call of its programs that is lost only delays. */
export class Slurm extends EventEmitter<{ survey: [SlurmNodes] }> implements WorkloadManager {
  readonly name = "Slurm";
  readonly #socket: string;
  #link: PoolsLink | undefined;
  #nodes: SlurmNodes = new Map();
  #waiters: ((reading: Promise<SlurmNodes>) => void)[] = [];

  constructor({ socket }: { socket: string }) {
    super();
    this.#socket = socket;
  }

  connect(link: PoolsLink): void {
    this.#link = link;
  }

  /** Has the pool look now, and gives what it saw. Any number of callers share one look. */
  look(): Promise<SlurmNodes> {
    this.#link!.lookAgain();
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  async survey(names: readonly string[], signal: AbortSignal): Promise<Survey> {
    const reading = this.#read(names, signal);
    for (const resolve of this.#waiters.splice(0)) resolve(reading);
    this.#nodes = await reading;
    this.emit("survey", this.#nodes);
    return { nodes: new Map([...this.#nodes].map(([name, { standing }]) => [name, standing])), waiting: [] };
  }

  async cordon(node: string, reason: string, signal: AbortSignal): Promise<void> {
    const oneLine = reason
      .replaceAll(/[\p{C}\s]+/gu, " ")
      .trim()
      .slice(0, 200);
    await askGateway(this.#socket, `drain ${this.#nameOf(node)} ${oneLine}`, signal);
  }

  /** Jobs run to their end. */
  async drain(): Promise<void> {}

  async uncordon(node: string, signal: AbortSignal): Promise<void> {
    await askGateway(this.#socket, `undrain ${this.#nameOf(node)}`, signal);
  }

  async #read(names: readonly string[], signal: AbortSignal): Promise<SlurmNodes> {
    const known = byNodeName(readStatus(await askGateway(this.#socket, "status", signal)), ({ name }) => name);
    return new Map(names.flatMap((name) => (known.get(name) ? [[name, known.get(name)!]] : [])));
  }

  #nameOf(node: string): string {
    const found = this.#nodes.get(node);
    if (!found) throw new Refusal(`Slurm has no node named ${node}`);
    return found.name;
  }
}
