import type { PoolNode } from "../workloads/workload.ts";
import { addRequests } from "./load.ts";
import type { Member } from "./member.ts";

export function stateOf({ power, barred, lastResort }: Member): PoolNode["state"] {
  if (barred || lastResort || power === "lost") return "unusable";
  if (power === "on" || power === "unsure") return "on";
  return power === "waking" ? "booting" : "asleep";
}

/** A member as the manager `by` sees it. `isBlind` says that its pool's own manager does not answer. */
export function poolNodeOf(member: Member, readyAt: number, by: object, isBlind = false): PoolNode {
  const { name, size: capacity, bootMs, load } = member;
  const state = stateOf(member);
  const others = {};
  let othersWork: PoolNode["othersWork"] = isBlind ? "unknown" : undefined;
  for (const { sight, standing } of load?.parts ?? []) {
    if (sight.by === by) continue;
    addRequests(others, standing.work);
    if (standing.work.some(({ expendable }) => !expendable)) othersWork = "some";
  }
  return { name, capacity, others, othersWork, state, bootMs, readyAt: state === "booting" ? readyAt : undefined };
}
