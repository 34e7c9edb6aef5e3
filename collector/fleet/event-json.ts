import type { FleetEvent } from "../events.ts";
import type { Fleet } from "./fleet.ts";

export interface EventJson {
  id: number;
  time: string;
  kind: string;
  node: string | null;
  actor: string | null;
  message: string;
  detail: unknown;
}

export function eventJson(
  { id, time, kind, node, actor, message, detail = null }: FleetEvent,
  fleet: Fleet,
): EventJson {
  const name = node === undefined ? undefined : fleet.get(node)?.name;
  return { id, time: new Date(time).toISOString(), kind, node: name ?? null, actor: actor ?? null, message, detail };
}
