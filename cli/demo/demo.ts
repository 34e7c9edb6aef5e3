import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { formatDuration } from "../../shared/duration.ts";
import { printJson, printLine } from "../output.ts";
import { claimAddresses, claimView } from "./addresses.ts";
import { DemoFleet, RETURN_AFTER_MS } from "./fleet.ts";
import { PROGRAM, writePlan, type Plan, type PlannedNode } from "./plan.ts";
import { Reaper } from "./reaper.ts";
import { samplePidFile } from "./sample-service.ts";

/** A path as it can be pasted into a shell. */
const pasteable = (path: string): string => (/^[\w./@:+-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

function printHints(url: string, plan: Plan, fleet: DemoFleet): void {
  const nearby = relative(process.cwd(), PROGRAM);
  const wakeherd = `node ${pasteable(nearby.startsWith("..") ? PROGRAM : nearby)}`;
  const data = `--data ${pasteable(plan.data)}`;
  const samplePid = `$(cat ${pasteable(samplePidFile(plan.sample.folder))})`;
  const [aggregator, next] = plan.nodes as [PlannedNode, PlannedNode?];
  const takeover = next?.domain === aggregator.domain ? ", and its successor takes over" : "";
  const lines = [
    "",
    `Open the live view (the link works once): ${url}`,
    "",
    "In another terminal:",
    `  # Kill the sample service on ${plan.sample.node}, and a rule restarts it. -STOP freezes it, so only its check fails.`,
    `  kill ${samplePid}`,
    `  # Kill the aggregator ${aggregator.name}${takeover}. It comes back after ${formatDuration(RETURN_AFTER_MS)}.`,
    `  kill -9 ${fleet.processes.get(aggregator.name)?.pid}`,
    "  # Ask the collector. Also try alerts, actions, events, login and query cpu.busyPercent.",
    `  ${wakeherd} nodes ${data}`,
    "",
    `Edits to the rules in ${plan.rules} count at once.`,
    "Ctrl-C stops everything and removes these files. The collector's log follows.",
    "",
  ];
  lines.forEach((line) => printLine(line));
}

async function play(folder: string, count: number, json: boolean, reaper: Reaper, signal: AbortSignal): Promise<void> {
  if (!json) printLine(`Starting a collector and ${count} ${count === 1 ? "agent" : "agents"} on loopback…`);
  const plan = writePlan(folder, await claimView(), await claimAddresses(1 + count));
  const fleet = new DemoFleet(folder, plan, reaper, signal);
  const url = await Promise.race([fleet.start(), fleet.failure]);
  if (json) {
    const nodes = plan.nodes.map(({ name, domain }) => ({ name, domain, pid: fleet.processes.get(name)?.pid }));
    const sample = { node: plan.sample.node, pidFile: samplePidFile(plan.sample.folder) };
    printJson({ url, data: plan.data, rules: plan.rules, nodes, sample });
  } else printHints(url, plan, fleet);
  fleet.processes.get("collector")?.stderr?.on("data", (text: Buffer) => process.stderr.write(text));
  await fleet.failure;
}

/** Runs a collector and `count` agents in a temporary folder until a signal comes. */
export async function runDemo(count: number, json: boolean): Promise<void> {
  const stop = new AbortController();
  const stopped = once(stop.signal, "abort");
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort(signal));
  // A killed npm passes on no signal, and its user means the demo.
  const parent = process.ppid;
  if (process.env.npm_lifecycle_event === "start")
    setInterval(() => process.ppid === parent || stop.abort(), 500).unref();
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-demo-"));
  const reaper = new Reaper(folder);
  try {
    await Promise.race([stopped, play(folder, count, json, reaper, stop.signal)]);
  } finally {
    stop.abort();
    await reaper.reap();
    rmSync(folder, { recursive: true, force: true });
  }
  // On a normal exit Node restores the terminal's settings, and aborts if the terminal is gone.
  if (stop.signal.reason === "SIGHUP") process.removeAllListeners("SIGHUP").kill(process.pid, "SIGHUP");
}
