import { formatDuration } from "../../shared/duration.ts";
import type { Ground } from "./checks.ts";
import type { Job } from "./job.ts";
import { actionsIn, servicesIn } from "./kinds/list.ts";
import type { Note, Turn } from "./turn.ts";
import { isStopped } from "./world.ts";

const STUCK_AFTER_MS = 900_000;
/** The objections that nobody chose as a way to keep quiet, and that no other alert speaks of. */
const UNNOTICED = new Set(["unapproved", "protected", "collector-host", "not-offered", "starting"]);

function isStuck({ world }: Ground, job: Job, { code }: Note): boolean {
  if (code === "unsafe") return true;
  if (code === "budget") return job.stage > 0;
  if (code !== "unconfirmed" && code !== "agent-refused") return UNNOTICED.has(code);
  const stopped = servicesIn(actionsIn(job.plan.steps)).some((name) => isStopped(world.service(job.node, name)));
  return (job.tries > 0 || code === "agent-refused") && !stopped && world.node(job.node)?.state === "up";
}

/** A rule at level `act` notifies nobody, so a person is told when its repair gets nowhere. */
export function watchForStuck(ground: Ground, turn: Turn, job: Job, objection: Note): void {
  if (job.cause?.level !== "act" || !isStuck(ground, job, objection)) {
    job.stuck = undefined;
    return;
  }
  job.stuck ??= { since: turn.now, told: false };
  if (job.stuck.told || turn.now - job.stuck.since < STUCK_AFTER_MS) return;
  job.stuck.told = true;
  turn.save(job);
  turn.tell(job, `its repair has been held for ${formatDuration(STUCK_AFTER_MS)}: ${objection.reason}`);
}
