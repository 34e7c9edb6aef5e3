import type { SimulatedManager } from "../workloads/simulated.ts";
import type { Step } from "./demand.ts";
import type { Member } from "./member.ts";
import { missingSeats, planPool, type Policy } from "./planner.ts";
import { RehearsedWork } from "./rehearsed-work.ts";

const WORK = { code: "work", reason: "work keeps it on" };

export interface Rehearsal {
  policy: Policy;
  /** As they are at `from`. They are not changed. */
  members: readonly Member[];
  steps: readonly Step[] | undefined;
  staggerMs: number;
  from: number;
  to: number;
  /** It ends early once there are more runs than this. */
  mostRuns?: number;
  /** Without managers, work that keeps a node on at `from` is taken to go on doing so. */
  work?: { pool: string; managers: readonly SimulatedManager[] } | undefined;
}

/** A time that a node is on, from its wake signal. An end that lies outside the rehearsal is left out. */
export interface Run {
  node: string;
  on: number | undefined;
  off: number | undefined;
  /** What it was woken for. */
  step: Step | undefined;
}

export interface Outcome {
  runs: Run[];
  /** By node: how long it was on, for how much of that a class needed it, and its use as time at full load. */
  times: Map<string, { onMs: number; classMs: number; busyMs: number }>;
  /** Steps that began without all their seats. */
  shortfalls: { step: Step; seats: number }[];
}

interface Machine extends Member {
  run: Run | undefined;
  readyAt: number;
  inClass: boolean;
  onMs: number;
  classMs: number;
  busyMs: number;
}

function isKeptByWork({ load, idleSince }: Member, policy: Policy): boolean {
  if (!load || idleSince !== undefined) return false;
  const keeps = load.work === "sized" || (load.work === "unsized" && policy.timetable === undefined);
  return keeps || load.pin !== undefined || load.wants?.power === "on";
}

/** Copies field by field, which gives every machine one shape: a spread would make a year take several times as long. */
function machineOf(member: Member, policy: Policy, from: number): Machine {
  const { name, seats, size, bootMs, lastResort, kept, barred, idleSince, usedMs } = member;
  const power = member.power === "stopping" ? "off" : member.power === "unsure" ? "on" : member.power;
  const on = power === "on" || power === "waking";
  return {
    name,
    seats,
    size,
    bootMs,
    power,
    lateAt: Infinity,
    lastResort,
    kept: kept ?? (isKeptByWork(member, policy) ? WORK : undefined),
    barred,
    load: undefined,
    idleSince,
    usedMs,
    run: on ? { node: name, on: undefined, off: undefined, step: undefined } : undefined,
    readyAt: from + bootMs,
    inClass: false,
    onMs: 0,
    classMs: 0,
    busyMs: 0,
  };
}

/** Runs the planner on a virtual clock, with machines that obey at once and boot in their usual time. */
export function rehearse({
  policy,
  members,
  steps,
  staggerMs,
  from,
  to,
  mostRuns = Infinity,
  work: given,
}: Rehearsal): Outcome {
  let machines = members.map((member) => machineOf(member, policy, from));
  const work = given?.managers.length ? new RehearsedWork(given.pool, given.managers, machines) : undefined;
  const runs = machines.flatMap(({ run }) => run ?? []);
  const shortfalls: Outcome["shortfalls"] = [];
  let queueFreeAt = from;
  let lastStep: Step | undefined;

  for (let now = from; now < to && runs.length <= mostRuns;) {
    const plan = planPool(policy, machines, steps, now, work?.look(now));
    const seats = plan.step === lastStep ? 0 : missingSeats(plan);
    if (seats > 0) shortfalls.push({ step: plan.step!, seats });
    lastStep = plan.step;
    let next = Math.min(plan.nextAt, to);
    // Handed back in the plan's order, they are nearly sorted for the next one.
    machines = plan.verdicts.map((verdict) => {
      const { member, want, code, step, idleSince } = verdict;
      const isEmpty = work?.tell(verdict, now) ?? true;
      const machine = member as Machine;
      machine.idleSince = idleSince;
      machine.inClass = code === "class";
      if (want === "on" && (machine.power === "off" || machine.power === "lost")) {
        const on = Math.max(now, queueFreeAt);
        queueFreeAt = on + staggerMs;
        machine.power = "waking";
        machine.lastResort = undefined;
        machine.readyAt = on + machine.bootMs;
        machine.run = {
          node: machine.name,
          on,
          off: undefined,
          step: code === "keep-awake" || code === "work" ? undefined : step,
        };
        if (on < to) runs.push(machine.run);
      } else if (want === "off" && machine.power === "on" && isEmpty) {
        machine.power = "off";
        machine.run!.off = now;
        machine.run = undefined;
        // The order of use has changed, and with it perhaps who is woken when.
        next = Math.min(next, now + 1);
      } else if (code === "spare") next = Math.min(next, Math.max(machine.readyAt, now + 1));
      return machine;
    });
    if (work) next = Math.min(next, work.settle(now));
    const use = work?.use();
    work?.runUntil(next);
    for (const machine of machines) {
      if (!machine.run) continue;
      const onMs = Math.max(0, next - Math.max(now, machine.run.on ?? now));
      machine.onMs += onMs;
      machine.usedMs += onMs;
      if (machine.inClass) machine.classMs += onMs;
      machine.busyMs += onMs * (machine.inClass ? 1 : (use?.(machine) ?? 0));
      if (machine.power === "waking" && machine.readyAt <= next) machine.power = "on";
    }
    now = next;
  }
  const times = new Map(machines.map(({ name, onMs, classMs, busyMs }) => [name, { onMs, classMs, busyMs }]));
  return { runs, shortfalls, times };
}
