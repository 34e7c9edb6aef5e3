// One of the processes of generators.ts.
import { enrolGenerated, runGenerated, type Generation } from "./generated-fleet.ts";
import type { GeneratedNode, RunningNode } from "./generated-node.ts";

export const DOMAIN_SIZE = 250;

export const running = new Map<string, RunningNode>();

async function joined(node: GeneratedNode): Promise<void> {
  running.set(node.description.name, (await runGenerated([node])).nodes[0]!);
}

/** Each node starts as soon as it has joined. */
export async function add(generation: Omit<Generation, "domainOf">): Promise<void> {
  await enrolGenerated({ ...generation, domainOf: (index) => `hall${Math.floor(index / DOMAIN_SIZE)}`, joined });
}

/** `settled` is heard by the way that it should be, with nothing left to replay. */
export function areAll(state: "heard" | "settled", inTree: boolean): boolean {
  const isSettled = (node: RunningNode): boolean => node.outbox.spoolBytes === 0 && (!inTree || node.isInTree);
  return [...running.values()].every((node) => node.uplink.connected && (state === "heard" || isSettled(node)));
}

export function readings(every: number): [name: string, readings: number][] {
  return [...running].flatMap(([name, node], index) => (index % every === 0 ? [[name, node.readings]] : []));
}

export function readingsOf(name: string): number {
  return running.get(name)?.readings ?? 0;
}
