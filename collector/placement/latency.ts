import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { NodeId } from "../../shared/node.ts";
import { graphOf, type Graph } from "../../shared/placement/graph.ts";
import { LATENCY_TOPIC, type LatencyOrder } from "../../shared/placement/notes.ts";
import type { NoteChannel } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { Questions } from "../questions.ts";

const ANSWER_WITHIN_MS = 20_000;

const answerSchema = z.object({ id: z.string(), ms: z.array(z.number().nonnegative().nullable()) });

/** `silent` are the nodes that gave no answer, and so have no edges. */
export type Measure = (nodes: readonly FleetNode[]) => Promise<Graph & { silent: FleetNode[] }>;

/** Has each of the nodes time all the others. A pair has an edge only if each of the two reached the other. */
export function latencyMeter(notes: NoteChannel): Measure {
  const questions = new Questions<(number | null)[]>();
  notes.on("note", (node, topic, message) => {
    if (topic !== LATENCY_TOPIC) return;
    const { id, ms } = answerSchema.parse(message);
    questions.answered(`${node} ${id}`, ms);
  });

  const ask = async (node: NodeId, addresses: string[]): Promise<(number | null)[]> => {
    const order: LatencyOrder = { id: randomUUID(), addresses };
    const send = (): boolean => notes.tell(node, LATENCY_TOPIC, order);
    return (await questions.ask(`${node} ${order.id}`, ANSWER_WITHIN_MS, send)) ?? [];
  };

  return async (nodes) => {
    const addresses = nodes.map((node) => node.addresses[0]!);
    // Each begins with the one after itself, so that they do not all knock at one door together.
    const rows = await Promise.all(
      nodes.map(({ id }, index) => ask(id, [...addresses.slice(index + 1), ...addresses.slice(0, index)])),
    );
    const timed = (from: number, to: number): number =>
      rows[from]![(to - from - 1 + nodes.length) % nodes.length] ?? Infinity;
    const graph = graphOf(new Float64Array(nodes.length), (one, other) => {
      const both = [timed(one, other), timed(other, one)];
      // Both timed the same round trip, and noise only ever adds to it.
      return both.includes(Infinity) ? Infinity : Math.min(...both);
    });
    return { ...graph, silent: nodes.filter((_, index) => rows[index]!.length < nodes.length - 1) };
  };
}
