import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { codeOf } from "../../shared/refusal.ts";

export interface PidFile {
  /** `undefined` if its first line is not a pid. */
  pid: number | undefined;
  /** It ends its line, so its writer got to the end of the number. */
  whole: boolean;
  writtenAt: number;
}

export interface LiveProcess {
  pid: number;
  /** Hundredths of a second from boot to its start, which tell it from an earlier holder of its pid. */
  startTicks: number | undefined;
}

const LARGEST_PID = 4_194_304;
const buffer = Buffer.alloc(1024);

/** Gives `undefined` for a file that is not there. It does not block, even if the path is a named pipe. */
function withFile<Result>(path: string, use: (text: string, descriptor: number) => Result): Result | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return use(buffer.toString("utf8", 0, readSync(descriptor, buffer, 0, buffer.length, 0)), descriptor);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ESRCH") return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function readPidFile(path: string): PidFile | undefined {
  return withFile(path, (text, descriptor) => {
    const pid = Number(/^\s*(\d+)\s*$/m.exec(text.split("\n", 1)[0]!)?.[1]);
    return {
      pid: pid >= 1 && pid <= LARGEST_PID ? pid : undefined,
      whole: text.includes("\n"),
      writtenAt: fstatSync(descriptor).mtimeMs,
    };
  });
}

/** Reads /proc/PID/stat. A process chooses its own name, brackets and spaces included, so it ends at the last `)`. */
export function parseProcessStat(text: string): { ended: boolean; startTicks: number } {
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ", 20);
  // A process whose first thread has left shows as a zombie while its other threads work on.
  const ended = (fields[0] === "Z" || fields[0] === "X") && Number(fields[17]) <= 1;
  return { ended, startTicks: Number(fields[19]) };
}

export function liveProcess(pid: number): LiveProcess | undefined {
  const stat = withFile(`/proc/${pid}/stat`, parseProcessStat);
  if (stat) return stat.ended ? undefined : { pid, startTicks: stat.startTicks };
  // /proc may hide other accounts' processes, and macOS has none. Signal 0 still tells whether one exists.
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) === "ESRCH") return undefined;
  }
  return { pid, startTicks: undefined };
}
