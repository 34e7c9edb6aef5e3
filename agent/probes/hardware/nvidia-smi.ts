import { spawn, type ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import { helper } from "../../../shared/helpers.ts";

/** Each series, and the field that gives it. Newer drivers still take the old name `clocks_throttle_reasons`. */
export const GPU_FIELDS = {
  busy_percent: "utilization.gpu",
  memory_used_mb: "memory.used",
  memory_total_mb: "memory.total",
  celsius: "temperature.gpu",
  milliwatts: "power.draw",
  fan_percent: "fan.speed",
  uncorrected_errors: "ecc.errors.uncorrected.volatile.total",
  hardware_slowdown: "clocks_throttle_reasons.hw_thermal_slowdown",
  software_slowdown: "clocks_throttle_reasons.sw_thermal_slowdown",
};

/** The name comes last, because it can hold a comma. */
const QUERY = ["index", "count", ...Object.values(GPU_FIELDS), "name"];
const LOST = /^\[(GPU is lost|GPU requires reset)\]$/;

export interface GpuLine {
  index: string;
  /** How many the machine has. */
  count: number;
  model: string;
  /** In the order of `GPU_FIELDS`. */
  values: number[];
  isLost: boolean;
}

/** Whatever is no number, such as `[N/A]`, `[Not Supported]` or `[Unknown Error]`, is a missing reading. */
function valueOf(cell: string, series: string): number {
  if (cell.endsWith("Active")) return Number(cell === "Active");
  return series === "milliwatts" ? Math.round(parseFloat(cell) * 1000) : parseFloat(cell);
}

function parseLine(line: string): GpuLine | undefined {
  const [index = "", count, ...cells] = line.split(",").map((cell) => cell.trim());
  if (!/^\d{1,3}$/.test(index) || cells.length < QUERY.length - 2) return undefined;
  const values = Object.keys(GPU_FIELDS).map((series, at) => valueOf(cells[at]!, series));
  const model = cells.slice(values.length).join(", ").slice(0, 64);
  const isLost = cells.some((cell) => LOST.test(cell)) || !values.some(Number.isFinite);
  return { index, count: Number(count), model, values, isLost };
}

/** Starts the one process that reports on every GPU each period. `ended` gets the last thing that it complained of. */
export function followGpus(
  periodMs: number,
  onLine: (gpu: GpuLine) => void,
  ended: (why: string) => void,
): ChildProcess {
  const args = [`--query-gpu=${QUERY.join(",")}`, "--format=csv,noheader,nounits", `--loop-ms=${Math.round(periodMs)}`];
  const child = helper(
    spawn("nvidia-smi", args, { stdio: ["ignore", "pipe", "pipe"], env: { PATH: process.env.PATH } }),
  );
  let complaint = "";
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      const gpu = parseLine(line);
      if (gpu) onLine(gpu);
      else complaint = line.trim() || complaint;
    });
  }
  child.on("error", (error) => (complaint = error.message));
  child.on("close", (status, signal) => ended(complaint || `it ended with ${status ?? signal}`));
  return child;
}

/** One that is stuck in the driver cannot be killed, and must not keep the agent from ending. */
export function stopFollowing(child: ChildProcess): void {
  child.kill("SIGKILL");
  child.unref();
  child.stdout?.destroy();
  child.stderr?.destroy();
}
