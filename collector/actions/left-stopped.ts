import type { Job } from "./job.ts";
import { actionsIn, serviceOf, servicesIn } from "./kinds/list.ts";
import { ALARM_RULE, type Turn } from "./turn.ts";
import { isStopped, type World } from "./world.ts";

/** The services that a plan stops only in order to start them again. */
export function stoppedForAWhile({ plan }: Job): string[] {
  const actions = actionsIn(plan.steps);
  const startsAfter = (at: number): string[] => servicesIn(actions.slice(at).filter(({ type }) => type !== "stop"));
  return servicesIn(
    actions.filter((action, at) => action.type === "stop" && startsAfter(at).includes(serviceOf(action)!)),
  );
}

/** A stopped service has no `service.up`, so no rule would ever speak of one that a broken try left behind. */
export function watchLeftStopped(world: World, turn: Turn, job: Job): void {
  const { leftStopped, node, nodeName, cause } = job;
  if (!leftStopped || job.flight) return;
  const key = `${ALARM_RULE} ${job.id}`;
  const readings = leftStopped.services.map((name) => world.service(node, name));
  const service = leftStopped.services.find((_, at) => isStopped(readings[at]));
  if (service !== undefined) {
    if (leftStopped.told) return;
    leftStopped.told = true;
    const message = `${nodeName} needs a person: ${cause?.rule} stopped ${service}, and could not start it again`;
    turn.effects.alarms.push({ raise: { key, rule: ALARM_RULE, level: "alarm", node, message } });
  } else if (world.node(node) && readings.some((reading) => (reading?.state ?? "stopping") === "stopping")) return;
  else {
    job.leftStopped = undefined;
    turn.effects.alarms.push({ end: key, ending: "resolved" });
  }
  turn.save(job);
}
