import { NOTHING } from "../probe.ts";
import { InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";
import { ProcessTable, type Process } from "./table.ts";

/** How many are sure of a place by each of CPU and memory. */
const TOP = 5;
const MOST_LISTED = 20;
/** Below 1% of a core, the order is noise. There are 100 ticks in a second. */
const LEAST_TICKS_PER_MS = 0.001;

/** All processes of one name. */
interface Program {
  name: string;
  recentTicks: number;
  memoryKb: number;
  count: number;
  busiest: Process;
}

function programsOf(processes: readonly Process[]): Map<string, Program> {
  const programs = new Map<string, Program>();
  for (const process of processes) {
    const { name, recentTicks, memoryKb } = process;
    const program = programs.get(name);
    if (!program) {
      if (!process.isZombie) programs.set(name, { name, recentTicks, memoryKb, count: 1, busiest: process });
    } else if (!process.isZombie) {
      program.recentTicks += recentTicks;
      program.memoryKb += memoryKb;
      program.count++;
      const { busiest } = program;
      if ((recentTicks - busiest.recentTicks || memoryKb - busiest.memoryKb) > 0) program.busiest = process;
    }
  }
  return programs;
}

function leaders(programs: Iterable<Program>, measure: "recentTicks" | "memoryKb", least: number): Program[] {
  const top: Program[] = [];
  for (const program of programs) {
    if (program[measure] < least || (top.length === TOP && program[measure] <= top[TOP - 1]![measure])) continue;
    top.push(program);
    top.sort((a, b) => b[measure] - a[measure]).splice(TOP);
  }
  return top;
}

/**
 * The programs that use the most CPU and memory, and the totals of all processes. Series go by name and not by number,
 * and a name stays until its place is needed. So the layout changes only when a new name reaches the top.
 */
export function probe(setting: ProbeSetting): Reader {
  const table = new ProcessTable(setting.procfs);
  const instances = new InstanceReading(setting, ["ticks", "memory_kb", "count", "pid"], ["all", "threads", "zombies"]);
  /** The ticks of each since it was listed. The one that was last at the top comes last. */
  const listed = new Map<string, number>();

  return {
    async read() {
      const processes = await table.scan();
      if (processes.length === 0) return NOTHING;
      const programs = programsOf(processes);
      const busiest = leaders(programs.values(), "recentTicks", Math.max(1, LEAST_TICKS_PER_MS * setting.periodMs));
      for (const { name } of [...leaders(programs.values(), "memoryKb", 1), ...busiest]) {
        const ticks = listed.get(name) ?? 0;
        listed.delete(name);
        listed.set(name, ticks);
      }
      for (const [name, ticks] of listed) {
        if (listed.size > MOST_LISTED) listed.delete(name);
        else listed.set(name, ticks + (programs.get(name)?.recentTicks ?? 0));
      }
      let [threads, zombies] = [0, 0];
      for (const process of processes) {
        threads += process.threads;
        if (process.isZombie) zombies++;
      }
      const reading = instances.fill(
        [...listed.keys()].sort().map((name) => {
          const { memoryKb = 0, count = 0, busiest: process } = programs.get(name) ?? {};
          return [{ process: name }, [listed.get(name)!, memoryKb, count, Number(process?.pid)]];
        }),
        [processes.length, threads, zombies],
      );
      reading.newFromZero = true;
      return reading;
    },
    close: () => table.close(),
  };
}
