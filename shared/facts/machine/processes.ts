import { combined, factsOf, level, percent, perSecond, type Definition } from "./derive.ts";

/** A second has 100 ticks, so ticks a second are the percentage of one core. */
function ofProcesses(prefix: string, which: string): Definition[] {
  return [
    [`${prefix}.cpuPercent`, "percent", `CPU of ${which}; 100 is one core`, perSecond("ticks")],
    [`${prefix}.memoryBytes`, "bytes", "Their resident memory, summed", level("memory_kb", 1024)],
    [`${prefix}.count`, "", "How many of them run", level("count")],
  ];
}

function ofCgroup(prefix: string, which: string): Definition[] {
  const ofLimit = combined(level("memory_kb"), level("memory_limit_kb"), percent);
  return [
    [`${prefix}.cpuPercent`, "percent", `CPU of ${which}; 100 is one core`, perSecond("cpu_ms", 0.1)],
    [
      `${prefix}.memoryBytes`,
      "bytes",
      "Its memory, without the file cache that is not in use",
      level("memory_kb", 1024),
    ],
    [`${prefix}.memoryLimitBytes`, "bytes", "Its limit; missing if it has none", level("memory_limit_kb", 1024)],
    [`${prefix}.memoryUsedPercent`, "percent", "Its memory, of that limit", ofLimit],
  ];
}

export const processFacts = [
  ...factsOf("processes", undefined, [
    ["processes.total", "", "Processes, with the kernel's own", level("all")],
    ["processes.threads", "", "Threads of all processes", level("threads")],
    ["processes.zombies", "", "Processes that have ended, and that their parent has not collected", level("zombies")],
  ]),
  ...factsOf("processes", "process", [
    ...ofProcesses("process", "all processes of a name that is among the top consumers"),
    ["process.pid", "", "The number of the busiest of them", level("pid")],
  ]),
  ...factsOf("groups", "group", ofProcesses("processGroup", "the processes of a group in the agent's config")),
  ...factsOf("units", undefined, [["units.failed", "", "systemd units that have failed", level("failed_units")]]),
  ...factsOf("units", "unit", [
    ["unit.failed", "boolean", "True while a unit is failed, and false for a while after", level("failed")],
  ]),
  ...factsOf("cgroups", "unit", ofCgroup("unit", "a systemd unit")),
  ...factsOf("cgroups", "container", ofCgroup("container", "a container")),
  ...factsOf("ownContainer", undefined, [
    ...ofCgroup("ownContainer", "the container that the agent runs in"),
    ["ownContainer.hostFigures", "boolean", "The node's CPU, memory and load are its host's", level("host_figures")],
  ]),
];
