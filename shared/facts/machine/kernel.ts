import { combined, factsOf, level, percent, perSecond, type Formula } from "./derive.ts";

const stalled = (series: string): Formula => combined(perSecond(series), () => () => 1e6, percent);
const opened = combined(perSecond("ActiveOpens"), perSecond("PassiveOpens"), (a, b) => a + b);
/** The kernel does not count a segment as sent when it sends it again. */
const retransmitted = combined(perSecond("RetransSegs"), perSecond("OutSegs"), (again, once) =>
  percent(again, again + once),
);

export const kernelFacts = [
  ...factsOf("pressure", undefined, [
    ["pressure.cpuPercent", "percent", "Time in which some task waited for a core", stalled("cpu_some")],
    ["pressure.memoryPercent", "percent", "Time in which some task waited for memory", stalled("memory_some")],
    ["pressure.memoryFullPercent", "percent", "Time in which all work waited for memory", stalled("memory_full")],
    ["pressure.ioPercent", "percent", "Time in which some task waited for I/O", stalled("io_some")],
    ["pressure.ioFullPercent", "percent", "Time in which all work waited for I/O", stalled("io_full")],
    ["pressure.irqPercent", "percent", "Time that interrupts took from work, on some kernels", stalled("irq_full")],
  ]),
  ...factsOf("vmstat", undefined, [
    ["memory.oomKills", "", "Processes killed for lack of memory since boot, in any cgroup", level("oom_kill")],
    ["memory.majorFaultsPerSecond", "1/s", "Pages that a program waited for from disk", perSecond("pgmajfault")],
    ["swap.pagesInPerSecond", "1/s", "Pages read from swap", perSecond("pswpin")],
    ["swap.pagesOutPerSecond", "1/s", "Pages written to swap", perSecond("pswpout")],
  ]),
  ...factsOf("files", undefined, [
    ["files.open", "", "Open files of all processes", level("allocated")],
    [
      "files.usedPercent",
      "percent",
      "Open files, of the kernel's limit",
      combined(level("allocated"), level("maximum"), percent),
    ],
  ]),
  ...factsOf("tcp", undefined, [
    ["tcp.established", "", "Connections that are established, or closed only by the peer", level("CurrEstab")],
    ["tcp.timeWait", "", "Closed connections that the kernel still remembers", level("tw")],
    ["tcp.opensPerSecond", "1/s", "Connections begun, in either direction", opened],
    ["tcp.retransmitsPerSecond", "1/s", "Segments sent again", perSecond("RetransSegs")],
    ["tcp.retransmitPercent", "percent", "Segments sent again, of all sent; missing without traffic", retransmitted],
    ["tcp.listenDropsPerSecond", "1/s", "New connections dropped, as by a full backlog", perSecond("ListenDrops")],
  ]),
  ...factsOf("sockets", "state", [
    ["tcp.connections", "", "Sockets in one state, such as listen or close_wait", level("connections")],
  ]),
];
