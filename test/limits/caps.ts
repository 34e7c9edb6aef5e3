import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { BIN } from "../support/daemons.ts";

/** What a refusal may cost. Time is the CPU's, so that a loaded machine does not use it up. */
export const HEAP = "--max-old-space-size=256";
const CPU_SECONDS = 10;
/** Buffers lie outside the heap. This also counts threads' stacks, and room that V8 has mapped but not used. */
const DATA_BYTES = 1.5 * 2 ** 30;

const capsOf = (seconds) => [`--cpu=${seconds}`, `--data=${DATA_BYTES}`, "--core=0"];

/** Runs the shipped command under the caps. One that passes a cap has a signal for its status. */
export function capped(args, options) {
  return new Promise((resolve) => {
    const command = [...capsOf(CPU_SECONDS), process.execPath, HEAP, BIN, ...args];
    execFile("prlimit", command, options, (error, stdout, stderr) => {
      resolve({ status: error ? (error.code ?? error.signal) : 0, said: stdout + stderr });
    });
  });
}

/** Caps a daemon that runs, and was started with `HEAP`, for all that a test file does to it. */
export function cap({ pid }) {
  return promisify(execFile)("prlimit", [`--pid=${pid}`, ...capsOf(3 * CPU_SECONDS)]);
}
