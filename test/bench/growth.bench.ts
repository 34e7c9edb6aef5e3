// What ten times the input costs. In proportion would be 10; sorting and the garbage collector add a little.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { BIN, LoopbackFleet } from "../support/daemons.ts";
import { inClosedNetwork } from "./apart.ts";
import { enrolGenerated } from "./generated-fleet.ts";
import { INPUTS, type Input } from "./growth-inputs.ts";
import { row, type Row } from "./row.ts";
import { cpuMs } from "./usage.ts";

const target = { atMost: 15 };
const TRIALS = 2;
const USUAL_NODES = 300;
/** A difference under these is noise, and dividing by it would make more. */
const LEAST = { cpuMs: 20, mebibytes: 10 };
const REPORT_USAGE = `--import=data:text/javascript,import{writeSync}from"node:fs";process.on("exit",()=>writeSync(3,JSON.stringify(process.resourceUsage())))`;

type Cost = typeof LEAST;

/** The least of a few runs of the shipped command. */
async function costOf({ files, line }: Input, size: number, cwd: string): Promise<Cost> {
  for (const [name, content] of Object.entries(files(size))) writeFileSync(join(cwd, name), content);
  const least = { cpuMs: Infinity, mebibytes: Infinity };
  for (let trial = 0; trial < TRIALS; trial++) {
    const args = [REPORT_USAGE, BIN, ...line(size).split(" "), "--json"];
    const child = spawn(process.execPath, args, { cwd, stdio: ["ignore", "ignore", 2, "pipe"] });
    const [report] = await Promise.all([json(child.stdio[3] as Readable), once(child, "close")]);
    if (child.exitCode !== 0) throw new Error(`wakeherd ${line(size)} ended with status ${child.exitCode}`);
    const { userCPUTime, systemCPUTime, maxRSS } = report as NodeJS.ResourceUsage;
    least.cpuMs = Math.min(least.cpuMs, (userCPUTime + systemCPUTime) / 1000);
    least.mebibytes = Math.min(least.mebibytes, maxRSS / 1024);
  }
  return least;
}

const times = (usual: number): string => `${usual.toLocaleString("en")} to ${(10 * usual).toLocaleString("en")}`;

/** Starting the command costs the same at any size, and is taken off. */
async function growthOf(input: Input, cwd: string): Promise<Row[]> {
  const floor = await costOf(input, 2, cwd);
  const usual = await costOf(input, input.usual, cwd);
  const large = await costOf(input, 10 * input.usual, cwd);
  const growth = (key: keyof Cost): number => (large[key] - floor[key]) / Math.max(LEAST[key], usual[key] - floor[key]);
  const what = `${times(input.usual)} ${input.what}`;
  return [
    row({ quantity: `${what}: CPU time`, unit: "×", ours: growth("cpuMs"), target }),
    row({ quantity: `${what}: memory`, unit: "×", ours: growth("mebibytes"), target }),
  ];
}

/** The collector's CPU time for each kind of request about all of its nodes. */
async function requestCosts(fleet: LoopbackFleet): Promise<Map<string, number>> {
  const nodes = ((await fleet.api("/nodes")) as { name: string }[]).map(({ name }) => name).join();
  const requests: Record<string, (round: number) => Promise<unknown>> = {
    "listing them": () => fleet.api("/fleet"),
    "labelling them": (round) => fleet.api("/nodes/label", { body: { nodes, set: { round: `${round}` } } }),
    "a dry run of a reboot": () => fleet.api("/actions", { body: { nodes, action: { type: "reboot" }, dryRun: true } }),
    "cordoning them": (round) =>
      fleet.api("/actions", { body: { nodes, action: { type: round % 2 ? "uncordon" : "cordon" } } }),
  };
  const costs = new Map<string, number>();
  for (const [name, ask] of Object.entries(requests)) {
    const before = cpuMs(fleet.collector.pid);
    for (let round = 0; round < 4; round++) await ask(round);
    costs.set(name, Math.max(LEAST.cpuMs, cpuMs(fleet.collector.pid) - before));
  }
  return costs;
}

async function fleetGrowth(fleet: LoopbackFleet): Promise<Row[]> {
  const { token, folder } = fleet;
  const enrol = (first: number, count: number): Promise<unknown> =>
    enrolGenerated({ token, folder, first, count, domainOf: () => "hall", mayAggregate: false });
  await enrol(0, USUAL_NODES);
  await requestCosts(fleet);
  const usual = await requestCosts(fleet);
  await enrol(USUAL_NODES, 9 * USUAL_NODES);
  return [...(await requestCosts(fleet))].map(([name, ms]) =>
    row({ quantity: `${times(USUAL_NODES)} nodes, ${name}: CPU time`, unit: "×", ours: ms / usual.get(name)!, target }),
  );
}

export async function measure(): Promise<Row[]> {
  const fleet = await LoopbackFleet.start({ rules: {} });
  try {
    const cwd = join(fleet.folder, "inputs");
    mkdirSync(cwd);
    const rows: Row[] = [];
    for (const input of INPUTS) rows.push(...(await growthOf(input, cwd)));
    return [...rows, ...(await fleetGrowth(fleet))];
  } finally {
    await fleet.end();
  }
}

export function run(): Promise<Row[]> {
  return inClosedNetwork<Row[]>(import.meta.url, "measure");
}
