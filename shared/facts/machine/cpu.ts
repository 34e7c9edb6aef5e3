import { factsOf, level, percent, perSecond, type Formula } from "./derive.ts";

/** The first columns of /proc/stat, in ticks. Guest time follows them, but is already inside `user` and `nice`. */
export const CPU_MODES = ["user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"] as const;
type Mode = (typeof CPU_MODES)[number];

/** Every system counts these. */
const ESSENTIAL: readonly Mode[] = ["user", "system", "idle"];
/** The kernel revises these downwards now and then. A fall of any other is a reset. */
const REVISED: readonly Mode[] = ["iowait", "steal"];

/** The share of all ticks since the last sample that went to some modes. */
function share(...wanted: Mode[]): Formula {
  return (placeOf) => {
    const modes = CPU_MODES.map((mode) => ({
      place: placeOf(mode),
      counts: wanted.includes(mode),
      essential: ESSENTIAL.includes(mode),
      revised: REVISED.includes(mode),
    }));
    return ({ deltas }) => {
      let part = 0;
      let whole = 0;
      let known = false;
      for (const { place, counts, essential, revised } of modes) {
        const delta = deltas[place] ?? NaN;
        if (Number.isNaN(delta) ? essential : delta < 0 && !revised) return NaN;
        known ||= counts && !Number.isNaN(delta);
        if (!(delta > 0)) continue;
        whole += delta;
        if (counts) part += delta;
      }
      return known ? percent(part, whole) : NaN;
    };
  };
}

const busy = share("user", "nice", "system", "irq", "softirq", "steal");

export const cpuFacts = [
  ...factsOf("cpu", undefined, [
    ["cpu.busyPercent", "percent", "Time of all cores that was neither idle nor waiting for I/O", busy],
    ["cpu.userPercent", "percent", "Time spent in programs and their guests", share("user", "nice")],
    ["cpu.systemPercent", "percent", "Time spent in the kernel and interrupts", share("system", "irq", "softirq")],
    ["cpu.iowaitPercent", "percent", "Idle time during which a task waited for I/O", share("iowait")],
    ["cpu.stealPercent", "percent", "Time that the hypervisor gave to others", share("steal")],
    ["cpu.cores", "", "Logical cores that are online", level("cores")],
  ]),
  ...factsOf("cores", "core", [["cpu.coreBusyPercent", "percent", "How busy one core was", busy]]),
  ...factsOf("scheduler", undefined, [
    ["cpu.contextSwitchesPerSecond", "1/s", "Switches between tasks", perSecond("ctxt")],
    ["tasks.startedPerSecond", "1/s", "New processes and threads", perSecond("processes")],
    ["tasks.running", "", "Threads that are running or ready to", level("procs_running")],
    ["tasks.blocked", "", "Threads that are waiting for I/O", level("procs_blocked")],
  ]),
];
