import type { LatencyAnswer, LatencyOrder } from "../../shared/placement/notes.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Errand, ErrandContext } from "../errands.ts";

export function latencyErrand(context: ErrandContext): Errand {
  const closed = new AbortController();
  const answer = async ({ id, addresses }: LatencyOrder): Promise<void> => {
    const { roundTrips } = await import("./round-trips.ts");
    context.tell({ id, ms: await roundTrips(addresses, context.address, closed.signal) } satisfies LatencyAnswer);
  };
  return {
    receive(order) {
      answer(order as LatencyOrder).catch((error) => context.log.warn(`cannot measure latency: ${messageOf(error)}`));
    },
    close: () => closed.abort(),
  };
}
