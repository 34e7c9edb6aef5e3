import { open } from "node:fs/promises";
import { join } from "node:path";
import type { ProcessGroup } from "../../../shared/probes/config.ts";
import { matches } from "../../../shared/probes/name-choice.ts";
import { InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";
import { ProcessTable, type Process } from "./table.ts";

/** The kernel cuts a name here. */
const LONGEST_NAME = 15;
/** Java's main class comes after its class path, which can be very long. */
const LONGEST_COMMAND_LINE = 128 * 1024;

const hasName = ({ names }: ProcessGroup, name: string): boolean =>
  names.length === 0 || names.some((pattern) => matches(pattern, name) || pattern.slice(0, LONGEST_NAME) === name);

/** Off the main thread, because it waits for the process's memory, which may lie on a disk that hangs. */
async function commandLine(path: string, buffer: Buffer): Promise<string> {
  try {
    const file = await open(path);
    const { bytesRead } = await file.read(buffer).finally(() => file.close());
    return buffer.toString("utf8", 0, bytesRead).replaceAll("\0", " ").trimEnd();
  } catch {
    // It has ended.
    return "";
  }
}

/** The config's named groups of processes. Command lines can hold secrets, and never leave the node. */
export function probe(setting: ProbeSetting): Reader {
  const table = new ProcessTable(setting.procfs);
  const instances = new InstanceReading(setting, ["ticks", "memory_kb", "count"]);
  const groups = Object.entries(setting.config.processGroups).map(([name, rule]) => {
    return { name, rule, ticks: 0, memoryKb: 0, count: 0 };
  });
  const buffer = Buffer.alloc(LONGEST_COMMAND_LINE);
  /** A process is matched when it is first seen, and again when it takes another name. */
  const verdicts = new WeakMap<Process, { name: string; of: typeof groups }>();

  async function judge(process: Process): Promise<typeof groups> {
    const { pid, name } = process;
    const named = groups.filter(({ rule }) => hasName(rule, name));
    const needsLine = named.some(({ rule }) => rule.commandLines.length > 0);
    const line = needsLine ? await commandLine(join(setting.procfs, pid, "cmdline"), buffer) : "";
    const of = named.filter(
      ({ rule: { commandLines } }) => commandLines.length === 0 || commandLines.some((each) => matches(each, line)),
    );
    // In the middle of an exec a process has no command line yet. Kernel threads never have one.
    if (line || !needsLine || process.isKernelThread) verdicts.set(process, { name, of });
    return of;
  }

  return {
    async read() {
      const processes = await table.scan();
      for (const group of groups) group.memoryKb = group.count = 0;
      for (const process of processes) {
        if (process.isZombie) continue;
        const verdict = verdicts.get(process);
        for (const group of verdict?.name === process.name ? verdict.of : await judge(process)) {
          group.ticks += process.recentTicks;
          group.memoryKb += process.memoryKb;
          group.count++;
        }
      }
      // With no process at all, the folder is no /proc, and a count of 0 would be made up.
      if (processes.length === 0) throw new Error(`${setting.procfs} lists no process`);
      return instances.fill(
        groups.map(({ name, ticks, memoryKb, count }) => [{ group: name }, [ticks, memoryKb, count]]),
      );
    },
    close: () => table.close(),
  };
}
