import type { PlacementJson, TrialJson } from "../../collector/placement/json.ts";
import { formatDuration } from "../../shared/duration.ts";
import { Refusal } from "../../shared/refusal.ts";
import { printRemark } from "../output.ts";
import { withProgress } from "../terminal/progress.ts";
import { fixedPathOf } from "./fixed-paths.ts";
import type { Lease } from "./lease.ts";
import { LoopWatch, type LoopHints } from "./loop-watch.ts";
import { startMpirun } from "./mpirun.ts";
import { describeProgress, describeTrial, passOn } from "./screen.ts";
import type { Host } from "./shell.ts";
import { fastestOf, tryOut, type TrialTimes } from "./trial.ts";
import { targetOf, type WishOptions } from "./wish.ts";
import { Workspace, type WorkOptions } from "./workspace.ts";

export interface RunOptions extends WishOptions, WorkOptions, TrialTimes {
  slots: number;
  mpirun: string;
  progress?: RegExp;
  iterations?: number;
  testAnyway?: boolean;
}

interface Scene {
  options: RunOptions;
  lease: Lease;
  workspace: Workspace;
  hints: LoopHints;
  stop: AbortSignal;
}

const namesOf = (hosts: readonly Host[]): string => hosts.map(({ name }) => name).join(" ");

function faultAmong(hosts: readonly Host[], { faults }: Workspace): string | undefined {
  return hosts.map((host) => faults.get(host)).find(Boolean);
}

/** A test run is killed midway, and must leave nothing that the real run would take up or that somebody keeps. */
function mayTest({ command, testAnyway }: RunOptions): boolean {
  const fixed = testAnyway ? undefined : fixedPathOf(command, process.cwd());
  if (!fixed) return true;
  printRemark(
    `No test runs: ${fixed.file} names ${fixed.path}, where they could write. If it only reads there, give --test-anyway.`,
  );
  return false;
}

/** Tries each set in turn, and gives the index of the fastest. */
async function compare(scene: Scene, sets: readonly Host[][], { candidates }: PlacementJson): Promise<number> {
  const { options, lease, workspace, hints, stop } = scene;
  const trials: TrialJson[] = (lease.report.trials = []);
  let evidence: string[] = [];
  for (const [index, hosts] of sets.entries()) {
    const title = `Test ${index + 1} of ${sets.length}`;
    const watch = new LoopWatch(hints);
    const attempt = async (): ReturnType<typeof tryOut> => {
      const site = await workspace.scratch(hosts);
      const fault = faultAmong(hosts, workspace);
      if (fault) return { trial: { fault: fault.replaceAll("\n", " ").slice(0, 300) }, output: fault.split("\n") };
      return tryOut({ ...options, token: workspace.token, hosts, site, stop }, watch, options);
    };
    const { trial, output } = await withProgress(() => `${title}: ${describeProgress(watch.progress)}`, attempt);
    trials.push(trial);
    if (trial.fault) evidence = output;
    else hints.key ??= watch.loop?.key;
    printRemark(
      `${title} on ${namesOf(hosts)}, ${candidates[index]!.worstLatencyMs} ms apart: ${describeTrial(trial)}`,
    );
  }
  const fastest = fastestOf(trials);
  if (fastest !== undefined) return fastest;
  for (const line of evidence) printRemark(`  ${line}`);
  throw new Refusal("no test run succeeded, so the program was not started");
}

async function runOn(hosts: readonly Host[], { options, lease, workspace, hints, stop }: Scene): Promise<void> {
  const site = await workspace.real(hosts);
  const unusable = faultAmong(hosts, workspace);
  if (unusable) throw new Refusal(unusable);
  const watch = new LoopWatch(hints);
  const heard = (line: string, at: number): void => watch.take(line, at);
  const { stdout, stderr, ended } = startMpirun({
    ...options,
    token: workspace.token,
    hosts,
    site,
    isTest: false,
    heard,
    stop,
  });
  passOn(stdout, options.json ? process.stderr : process.stdout);
  passOn(stderr, process.stderr);
  lease.progress = () => watch.progress;
  const { ms, fault } = await withProgress(
    () => describeProgress(watch.progress),
    () => ended,
  );
  lease.report.tookMs = ms;
  const notes = await withProgress(
    () => "fetching the output",
    () => workspace.fetch(hosts, lease.run.id),
  );
  for (const note of notes) printRemark(note);
  stop.throwIfAborted();
  if (fault) throw new Refusal(fault);
  printRemark(`Run ${lease.run.id} took ${formatDuration(ms)}.`);
}

/** Takes a run from its wish for hosts to the program's end. Whatever happens, no rank and no scratch copy is left. */
export async function conduct(options: RunOptions, lease: Lease, stop: AbortSignal): Promise<void> {
  const placement = await withProgress(
    () => (lease.run.state === "waking" ? "waking hosts" : "measuring latency"),
    () => lease.placement(stop),
  );
  const hosts = await Promise.all(
    Object.entries(placement.addresses).map(async ([name, address]) => ({
      name,
      address,
      target: await targetOf(name, address),
    })),
  );
  const sets = placement.candidates.map((set) => hosts.filter(({ name }) => set.hosts.includes(name)));
  const workspace = new Workspace(options, hosts, stop);
  const hints = { ranks: options.hosts * options.slots, pattern: options.progress, total: options.iterations };
  const scene = { options, lease, workspace, hints, stop };
  try {
    const willTest = sets.length > 1 && mayTest(options);
    await withProgress(
      () => "preparing the hosts",
      () => workspace.prepare(willTest),
    );
    if (!workspace.isShared) printRemark("Not all hosts see this folder, so each works in a copy.");
    // A build has only now made the program.
    const isTested = willTest && (options.build === undefined || mayTest(options));
    const usable = sets.findIndex((set) => !faultAmong(set, workspace));
    const chosen = isTested ? await compare(scene, sets, placement) : Math.max(0, usable);
    await workspace.narrowTo(sets[chosen]!);
    Object.assign(lease.report, { state: "running", chosen });
    printRemark(`Running on ${namesOf(sets[chosen]!)}${sets.length > 1 ? "" : ", the only candidate"}.`);
    await runOn(sets[chosen]!, scene);
  } finally {
    await withProgress(
      () => "cleaning up",
      () => workspace.close(),
    );
  }
}
