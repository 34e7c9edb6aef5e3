import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installPath } from "../../shared/install.ts";
import { outputOf } from "../lab/holder.ts";
import { Lab } from "../lab/lab.ts";
import { MpiCluster, SHARED_FOLDER } from "../lab/mpi-cluster.ts";
import { csvOf, matrixOf } from "../placement/matrices.ts";
import { installDebian } from "./debian.ts";
import { row, type Row } from "./row.ts";

const SOLVER = "./jacobi 600 5000";

/** The whole command, from its start until its JSON has been read. */
function placing(folder: string, kind: "structured" | "random"): Row {
  const [file, matrix] = [join(folder, `${kind}.csv`), matrixOf(1000, kind)];
  writeFileSync(file, csvOf(matrix));
  const args = [installPath("bin/wakeherd.js"), "place", "--hosts", "24", "--latency", file, "--json"];
  const ours = Array.from({ length: 5 }, () => {
    const began = performance.now();
    const output = execFileSync(process.execPath, args, { encoding: "utf8" });
    const seconds = (performance.now() - began) / 1000;
    const { hosts, worstLatencyMs } = JSON.parse(output) as { hosts: string[]; worstLatencyMs: number };
    const set = [...new Set(hosts)].map((name) => Number(name.slice(1)));
    const worst = Math.max(...set.flatMap((a) => set.map((b) => matrix[a]![b]!)));
    if (set.length !== 24 || worst !== worstLatencyMs) throw new Error(`the placement is wrong: ${output}`);
    return seconds;
  });
  return row({ quantity: `Placing 24 of 1,000 hosts, ${kind} latencies`, unit: "s", ours, target: { atMost: 1 } });
}

/** `run` against a full run by plain mpirun on every pair of four hosts, of which one is slow and one is far. */
async function choosing(lab: Lab): Promise<Row[]> {
  const [head, ...workers] = await lab.addHosts(["head", "slow", "far", "a", "b"]);
  const [slow, far] = workers;
  const cluster = await MpiCluster.equip(lab, head, workers);
  await cluster.delay(far, 0.5);
  await cluster.startFleet();
  for (const host of workers) await cluster.limit(host, host === slow ? 0.2 : 0.6);

  const times = new Map<string, number>();
  for (const pair of workers.flatMap((one, at) => workers.slice(at + 1).map((other) => [one, other]))) {
    const line = `mpirun --host ${pair.map(({ address }) => address).join()} ${SOLVER}`;
    const began = performance.now();
    outputOf(await cluster.asUser(SHARED_FOLDER, line), line);
    const names = pair.map(({ name }) => name);
    times.set(names.sort().join(), (performance.now() - began) / 1000);
  }
  const ours: number[] = [];
  const errors: number[] = [];
  while (ours.length < 3) {
    const { hosts, trials, chosen, tookMs, state, stderr } = await cluster.run(SHARED_FOLDER, `--hosts 2 -- ${SOLVER}`);
    if (state !== "succeeded") throw new Error(stderr);
    ours.push(times.get(hosts.toSorted().join())!);
    errors.push(100 * Math.abs(trials![chosen!]!.predictedMs! / tookMs! - 1));
  }
  const all = [...times.values()];
  const quantity = "Jacobi solver on the pair that run chose";
  const [fastest, average] = [Math.min(...all), all.reduce((sum, each) => sum + each) / all.length];
  return [
    row({ quantity, unit: "s", ours, peer: { name: "the fastest pair", figure: fastest }, target: { atMost: 1 } }),
    row({ quantity, unit: "s", ours, peer: { name: "the average pair", figure: average }, target: { atMost: 0.5 } }),
    row({ quantity: "Error of the predicted time", unit: "%", ours: errors, target: { atMost: 15 } }),
  ];
}

export async function run(): Promise<Row[]> {
  installDebian("gcc", "openmpi-bin", "libopenmpi-dev");
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  const lab = await Lab.start();
  try {
    return [placing(folder, "structured"), placing(folder, "random"), ...(await choosing(lab))];
  } finally {
    rmSync(folder, { recursive: true });
    await lab.end();
  }
}
