import type { Scheduler } from "../../actions/scheduler.ts";
import type { Fleet } from "../../fleet/fleet.ts";
import type { SlurmNodes } from "./slurm.ts";

const COMMAND = "slurm-resumed";
/** A node that has been up for this long while Slurm still waits will not be seen to boot. */
const REGISTERS_WITHIN_MS = 60_000;

/**
 * Slurm starts a job on a node that it resumes only once slurmd reports a boot. A node that a user, `keepAwake` or a
 * hold kept on has none to report, and would be set down. So a named command has its slurmd announce one.
 */
export function announceBoots(
  fleet: Pick<Fleet, "named">,
  scheduler: Pick<Scheduler, "run">,
): (nodes: SlurmNodes, now: number) => void {
  const resuming = new Map<string, { since: number; withdraw?: () => void }>();
  return (nodes, now) => {
    for (const [name, { withdraw }] of resuming) {
      if (nodes.get(name)?.isResuming) continue;
      withdraw?.();
      resuming.delete(name);
    }
    for (const [name, { isResuming }] of nodes) {
      if (!isResuming) continue;
      const resume = resuming.get(name) ?? { since: now };
      resuming.set(name, resume);
      const node = fleet.named(name);
      if (node?.state !== "up" || (node.stateSince > resume.since && now - node.stateSince < REGISTERS_WITHIN_MS))
        continue;
      resume.withdraw ??= scheduler.run(node, COMMAND, "Slurm", "Slurm waits for it to boot, and it had stayed on");
    }
  };
}
