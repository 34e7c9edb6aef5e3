import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { loadOf, waitingIn } from "../../collector/pools/load.ts";
import { newMember } from "../../collector/pools/member.ts";
import { planPool } from "../../collector/pools/planner.ts";
import type { Standing, Work } from "../../collector/workloads/workload.ts";
import { installPath } from "../../shared/install.ts";
import { row, type Row } from "./row.ts";
import { median } from "./statistics.ts";

const NODES = 1000;
const UNITS = 10_000;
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

/**
 * From a manager's survey to the plan. No two units have the same size, a third may run only in one of ten zones, and a
 * tenth must keep apart from their like. `awake` nodes hold the `running` units, and the other units wait.
 */
function msForAPlan(awake: number, running: number): number {
  const names = Array.from({ length: NODES }, (_, index) => `n${index}`);
  const zones = Array.from({ length: 10 }, (_, zone) => new Set(names.filter((__, index) => index % 10 === zone)));
  const units = Array.from({ length: UNITS }, (_, unit): Work => ({
    name: `unit ${unit}`,
    requests: { cpu: 0.1 + ((unit * 7919) % UNITS) / UNITS, memory: 2 ** 28 * (1 + (unit % 7)) },
    nodes: unit % 3 === 0 ? zones[unit % 10] : undefined,
    apart: unit % 10 === 1 ? `service ${Math.floor(unit / 300)}` : undefined,
  }));
  const held = units.slice(0, running);
  const standings = names.map((name, index): [string, Standing] => [
    name,
    { state: "enabled", work: held.filter((_, unit) => unit % awake === index) },
  ]);
  const sights = [{ by: {}, survey: { nodes: new Map(standings), waiting: units.slice(running) } }];
  const members = names.map((name, index) => ({
    ...newMember(name, undefined),
    size: { cpu: 16, memory: 2 ** 36 },
    power: index < awake ? ("on" as const) : ("off" as const),
  }));
  const policy = { timetable: undefined, idleAfter: 0, shortestSleep: 0, keepAwake: 1 };
  const times = Array.from({ length: 21 }, () => {
    const began = performance.now();
    for (const member of members) member.load = loadOf(member.name, member.size, sights);
    const { verdicts, unplaced } = planPool(policy, members, [], 0, waitingIn("", sights));
    const ms = performance.now() - began;
    const staying = verdicts.filter(({ want }) => want !== "off").length;
    // The units request 6,000 cores in all.
    if (unplaced.length > 0 || staying < 6000 / 16 || staying > 0.7 * NODES)
      throw new Error(`the plan has ${staying} nodes on`);
    return ms;
  });
  return median(times);
}

export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  try {
    const rows: Row[] = [];
    const cases = [
      ["all waiting", 0, 0],
      ["half waiting", 500, UNITS / 2],
      ["all running", NODES, UNITS],
    ] as const;
    for (const [words, awake, running] of cases) {
      const quantity = `Planning 1,000 nodes for 10,000 units of work, ${words}`;
      rows.push(row({ quantity, unit: "ms", ours: msForAPlan(awake, running), target: { atMost: 30 } }));
    }
    for (const pools of [1, 40]) {
      const quantity = `Simulating a year of 1,000 nodes in ${pools === 1 ? "one pool" : `${pools} pools`}`;
      rows.push(row({ quantity, unit: "s", ours: await secondsForAYear(folder, pools), target: { atMost: 10 } }));
    }
    return rows;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
