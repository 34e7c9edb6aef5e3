import { readdirSync, readFileSync } from "node:fs";
import { codeOf } from "../../shared/refusal.ts";

const MS_PER_TICK = 10;

/** Processes and threads may end at any moment, and then count as absent. */
function unlessGone<Value>(read: () => Value, absent: Value): Value {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ESRCH") return absent;
    throw error;
  }
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** A field of /proc/PID/stat by its number in proc(5). */
function statOf(pid: number): (field: number) => number {
  const text = readFileSync(`/proc/${pid}/stat`, "latin1");
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return (field) => Number(fields[field - 3]);
}

/** Sums a reading over a process, which must be alive, and its descendants. */
function overTree(root: number, read: (pid: number) => number): number {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = pids.map((pid) => unlessGone(() => statOf(pid)(4), 0));
  const below = (parent: number): number[] =>
    pids.filter((_, index) => parents[index] === parent).flatMap((pid) => [pid, ...below(pid)]);
  return read(root) + sum(below(root).map((pid) => unlessGone(() => read(pid), 0)));
}

/**
 * The CPU time, in ms, that a process, its threads and its descendants have used so far. The kernel gives it to the
 * nanosecond for living threads, and to 10 ms in all for threads and children that have ended.
 */
export function cpuMs(root: number): number {
  return overTree(root, (pid) => {
    const nanosecondsOf = (thread: string) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "latin1"));
    const living = sum(readdirSync(`/proc/${pid}/task`).map((thread) => unlessGone(() => nanosecondsOf(thread), 0)));
    const stat = statOf(pid);
    return Math.max(living / 1e6, (stat(14) + stat(15)) * MS_PER_TICK) + (stat(16) + stat(17)) * MS_PER_TICK;
  });
}

function mebibytes(root: number, field: string): number {
  const line = new RegExp(`^${field}:\\s+(\\d+) kB`, "m");
  // A zombie has no such line, and no memory.
  return overTree(root, (pid) => Number(line.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0)) / 1024;
}

/** A process tree's anonymous resident memory: what it holds beside the pages of files, which the kernel can drop. */
export function privateMiB(root: number): number {
  return mebibytes(root, "RssAnon");
}

/** A process tree's resident memory, its executables and libraries included. */
export function residentMiB(root: number): number {
  return mebibytes(root, "VmRSS");
}
