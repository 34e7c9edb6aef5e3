import type { z } from "zod";
import { iso } from "../../shared/time-text.ts";
import type { eventShape } from "../api/shapes.ts";
import type { FleetEvent } from "../events.ts";
import type { Fleet } from "./fleet.ts";

export type EventJson = z.infer<typeof eventShape>;

export function eventJson(
  { id, time, kind, node, actor, message, detail = null }: FleetEvent,
  fleet: Fleet,
): EventJson {
  const name = fleet.get(node)?.name;
  return { id, time: iso(time), kind, node: name ?? null, actor: actor ?? null, message, detail };
}
