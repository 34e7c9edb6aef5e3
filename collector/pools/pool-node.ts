import type { PoolNode } from "../workloads/workload.ts";
import { addRequests } from "./load.ts";
import type { Member } from "./member.ts";

export function stateOf({ power, barred, lastResort }: Member): PoolNode["state"] {
  if (barred || lastResort || power === "lost") return "unusable";
  if (power === "on" || power === "unsure") return "on";
  return power === "waking" ? "booting" : "asleep";
}

/** A member as the manager `by` sees it. */
export function poolNodeOf(member: Member, readyAt: number, by: object): PoolNode {
  const { name, size: capacity, bootMs, load } = member;
  const state = stateOf(member);
  const others = {};
  for (const { sight, standing } of load?.parts ?? []) if (sight.by !== by) addRequests(others, standing.work);
  return { name, capacity, others, state, bootMs, readyAt: state === "booting" ? readyAt : undefined };
}
