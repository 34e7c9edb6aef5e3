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
  const bitsOf = (modes: readonly Mode[]): number =>
    modes.reduce((bits, mode) => bits | (1 << CPU_MODES.indexOf(mode)), 0);
  const [counted, essential, revised] = [bitsOf(wanted), bitsOf(ESSENTIAL), bitsOf(REVISED)];
  return (placeOf) => {
    const places = Int32Array.from(CPU_MODES, placeOf);
    return ({ deltas }) => {
      let part = 0;
      let whole = 0;
      let missing = 0;
      for (let mode = 0; mode < places.length; mode++) {
        const place = places[mode]!;
        const delta = place < 0 ? NaN : deltas[place]!;
        if (delta >= 0) {
          whole += delta;
          if (counted & (1 << mode)) part += delta;
        } else if (Number.isNaN(delta)) missing |= 1 << mode;
        else if (!(revised & (1 << mode))) return NaN;
      }
      return missing & essential || (missing & counted) === counted ? NaN : percent(part, whole);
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
