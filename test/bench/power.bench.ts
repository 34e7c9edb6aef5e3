import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { installPath } from "../../shared/install.ts";
import { row, type Row } from "./row.ts";

const NODES = 1000;
const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri"];
const SLOTS = ["08:00,09:30", "09:45,11:15", "12:30,14:00", "14:00,15:30", "17:00,18:30"];

/** The whole command, from its start until its JSON has been read, for equal pools with classes of varied sizes. */
async function secondsForAYear(folder: string, poolCount: number): Promise<number> {
  const size = NODES / poolCount;
  const rows = DAYS.flatMap((day, d) =>
    SLOTS.map((slot, s) => `${day},${slot},Class ${s},${Math.ceil((size * (1 + ((3 * d + 7 * s) % 10))) / 10)}`),
  );
  writeFileSync(join(folder, "week.csv"), ["day,start,end,title,seats", ...rows].join("\n"));
  const pools = Array.from({ length: poolCount }, (_, pool) => [
    `room${pool}`,
    { nodes: `n[${pool * size + 1}-${(pool + 1) * size}]`, timetable: "week.csv" },
  ]);
  const nodes = { [`n[1-${NODES}]`]: { watts: { off: 2, idle: 40, busy: 80 } } };
  const config = join(folder, "collector.json");
  writeFileSync(config, JSON.stringify({ timeZone: "Europe/Berlin", nodes, pools: Object.fromEntries(pools) }));

  const began = performance.now();
  const args = ["simulate", "--config", config, "--from", "2027-01-01", "--to", "2028-01-01", "--json"];
  const child = spawn(process.execPath, [installPath("bin/wakeherd.js"), ...args], { stdio: ["ignore", "pipe", 2] });
  const [output] = await Promise.all([text(child.stdout!), once(child, "close")]);
  const seconds = (performance.now() - began) / 1000;
  const { power, shortfalls } = JSON.parse(output) as { power: unknown[]; shortfalls: unknown[] };
  if (power.length < 260 * NODES || shortfalls.length > 0) throw new Error("the simulation did not serve its classes");
  return seconds;
}

export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  try {
    const rows: Row[] = [];
    for (const pools of [1, 40]) {
      const quantity = `Simulating a year of 1,000 nodes in ${pools === 1 ? "one pool" : `${pools} pools`}`;
      rows.push(row({ quantity, unit: "s", ours: await secondsForAYear(folder, pools), target: { atMost: 10 } }));
    }
    return rows;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
