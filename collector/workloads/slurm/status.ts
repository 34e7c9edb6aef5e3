import { expandHostRange } from "../../../shared/host-range.ts";
import { Refusal } from "../../../shared/refusal.ts";
import type { RunningWork, Standing } from "../workload.ts";

/** The gateway begins each of its reasons so, and lifts no other drain. */
const OUR_REASON = "wakeherd: ";
/** Slurm sets a node down for these by itself, and a node that answers again may return by itself. */
const PASSING_REASON = /^(Not responding|ResumeTimeout reached)/;

export interface SlurmNode {
  name: string;
  /** Slurm has called its ResumeProgram, and waits for slurmd to report a new boot. */
  isResuming: boolean;
  standing: Standing & { work: RunningWork[] };
}

function stateOf(flags: ReadonlySet<string>, reason: string): Standing["state"] {
  if (flags.has("fail")) return "withheld";
  if (flags.has("drain")) return reason.startsWith(OUR_REASON) ? "disabled" : "withheld";
  return flags.has("down") && !PASSING_REASON.test(reason) ? "withheld" : "enabled";
}

function wantsOf(flags: ReadonlySet<string>): Standing["wants"] {
  // A job is given a suspended node before Slurm resumes it, and a boot that came before the resume would not count.
  if (flags.has("powered_down") || flags.has("powering_down"))
    return { power: "off", reason: "Slurm has suspended it" };
  return { power: "on", reason: flags.has("powering_up") ? "Slurm is resuming it" : "Slurm has not suspended it" };
}

const job = (name: string, reason: string): RunningWork => ({ name, pin: { code: "job", reason } });

/** Reads the gateway's `node NAME|STATE+FLAG|REASON` lines, and the `job ID|STATE|NODES` lines after them. */
export function readStatus(lines: readonly string[]): SlurmNode[] {
  const nodes = new Map<string, SlurmNode>();
  const busy: SlurmNode[] = [];
  for (const line of lines) {
    const [, kind, name = "", state = "", rest = ""] = /^(node|job) ([^\s|]+)\|([\w+]+)\|(.*)$/.exec(line) ?? [];
    // A node comes once for each of its partitions, and a reason may have more lines than one.
    if (kind === "node" && !nodes.has(name)) {
      const flags = new Set(state.toLowerCase().split("+"));
      const standing = { state: stateOf(flags, rest), work: [], wants: wantsOf(flags) };
      const node = { name, isResuming: flags.has("powering_up"), standing };
      nodes.set(name, node);
      if (["allocated", "mixed", "completing"].some((flag) => flags.has(flag))) busy.push(node);
    } else if (kind === "job" && rest !== "") {
      const work = job(
        `job ${name}`,
        `Slurm's job ${name} is ${state.toLowerCase().replace("stage_out", "staging out")} on it`,
      );
      for (const node of expandHostRange(rest)) nodes.get(node)?.standing.work.push(work);
    } else if (!kind && line.startsWith("job ")) throw new Refusal(`squeue printed "${line.slice(4, 84)}"`);
  }
  for (const { standing } of busy)
    if (standing.work.length === 0) standing.work.push(job("a job", "Slurm has a job on it"));
  return [...nodes.values()];
}
