import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { formatDuration } from "../../shared/duration.ts";
import { commandText } from "../../shared/jobs/command-text.ts";
import { counted, printJson, printLine } from "../output.ts";
import { DemoFleet } from "./fleet.ts";
import { RETURN_AFTER_MS } from "./machine.ts";
import { PROGRAM } from "./plan.ts";
import { Processes } from "./processes.ts";
import { Reaper } from "./reaper.ts";
import { samplePidFile } from "./sample-service.ts";
import { tellStory } from "./story.ts";

const pasteable = (path: string): string => commandText([path]);

export interface DemoOptions {
  nodes: number;
  story: boolean;
  json?: boolean;
}

function printHints(url: string, { plan, processes }: DemoFleet): void {
  const nearby = relative(process.cwd(), PROGRAM);
  const wakeherd = `node ${pasteable(nearby.startsWith("..") ? PROGRAM : nearby)}`;
  const data = `--data ${pasteable(plan.data)}`;
  const { name } = plan.nodes.findLast(({ kind }) => kind !== "pc")!;
  const lines = [
    "",
    `Open the live view (the link works once): ${url}`,
    "",
    "The agents and the collector are real. The machines under them, and their readings, are made up, so reboot and",
    "shut down what you like. In another terminal:",
    "  # Ask the collector. Also try top, alerts, actions --open, power, energy, events --follow and login.",
    `  ${wakeherd} nodes ${data}`,
    `  # Kill the sample service on ${plan.sample.node}, and a rule restarts it. -STOP freezes it, so only its check fails.`,
    `  kill $(cat ${pasteable(samplePidFile(plan.sample.folder))})`,
    `  # Kill the agent of ${name}. It comes back after ${formatDuration(RETURN_AFTER_MS)}.`,
    `  kill -9 ${processes.running.get(name)?.pid}`,
    "",
    `Edits to ${plan.rules} and ${plan.timetable} count at once.`,
    "Ctrl-C stops everything and removes these files. The collector's log follows.",
    "",
  ];
  lines.forEach((line) => printLine(line));
}

async function play(folder: string, options: DemoOptions, processes: Processes, reaper: Reaper): Promise<void> {
  const { nodes: count, story, json } = options;
  if (!json) printLine(`Starting a collector and ${counted(count, "agent")} on loopback…`);
  const fleet = await DemoFleet.start(folder, count, processes, reaper);
  const { url } = await fleet.call<{ url: string }>("/login-links", {});
  const { data, rules, timetable, ...plan } = fleet.plan;
  if (json) {
    const nodes = plan.nodes.map(({ name, domain }) => ({ name, domain, pid: processes.running.get(name)?.pid }));
    const sample = { node: plan.sample.node, pidFile: samplePidFile(plan.sample.folder) };
    printJson({ url, data, rules, timetable, nodes, sample });
  } else printHints(url, fleet);
  processes.running.get("collector")?.stderr?.on("data", (text: Buffer) => process.stderr.write(text));
  if (story) await tellStory(fleet, (text) => process.stderr.write(`\n>>> ${text}\n`));
  await processes.failure;
}

/** Runs a collector and its agents in a temporary folder until a signal comes. */
export async function runDemo(options: DemoOptions): Promise<void> {
  const stop = new AbortController();
  const stopped = once(stop.signal, "abort");
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort(signal));
  // A killed npm passes on no signal, and its user means the demo.
  const parent = process.ppid;
  if (process.env.npm_lifecycle_event === "start")
    setInterval(() => process.ppid === parent || stop.abort(), 500).unref();
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-demo-"));
  const reaper = new Reaper(folder);
  const processes = new Processes(folder, reaper, stop.signal);
  try {
    await Promise.race([stopped, processes.failure, play(folder, options, processes, reaper)]);
  } finally {
    stop.abort();
    await reaper.reap();
    rmSync(folder, { recursive: true, force: true });
  }
  // On a normal exit Node restores the terminal's settings, and aborts if the terminal is gone.
  if (stop.signal.reason === "SIGHUP") process.removeAllListeners("SIGHUP").kill(process.pid, "SIGHUP");
}
