// How quickly the command starts. `routes` times what each command and route does with a fleet.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { callCollector } from "../../cli/client.ts";
import { commands } from "../../cli/command-list.ts";
import { BIN } from "../support/daemons.ts";
import { row, type Row, type Target } from "./row.ts";
import { runNode } from "./route-timing.ts";

const TRIALS = 7;

async function timed(quantity: string, args: string[], env: NodeJS.ProcessEnv, target?: Target): Promise<Row> {
  const trials: number[] = [];
  for (let trial = 0; trial < TRIALS; trial++) {
    const start = performance.now();
    await runNode(args, env);
    trials.push(performance.now() - start);
  }
  return row({ quantity, unit: "ms", ours: trials, target });
}

async function onSmallFleet(): Promise<Row[]> {
  const demo = spawn(process.execPath, [BIN, "demo", "--nodes", "5", "--no-story", "--json"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = once(demo, "close");
  try {
    const [first] = (await Promise.race([once(demo.stdout, "data"), ended])) as [Buffer];
    const { data, url } = JSON.parse(String(first)) as { data: string; url: string };
    const { token } = await callCollector<{ token: string }>({ data }, "/api-tokens", { body: { name: "bench" } });
    const [local, remote] = [{ WAKEHERD_DATA: data }, { WAKEHERD_URL: new URL(url).origin, WAKEHERD_API_TOKEN: token }];
    const rows: Row[] = [];
    for (const line of [
      "probe",
      "completion bash",
      "--help",
      ...Object.keys(commands).map((name) => `${name} --help`),
    ]) {
      rows.push(await timed(`wakeherd ${line}`, [BIN, ...line.split(" ")], local));
    }
    return [
      await timed("wakeherd nodes, 5 nodes", [BIN, "nodes"], local, { atMost: 150 }),
      await timed("wakeherd nodes --url, 5 nodes", [BIN, "nodes"], remote, { atMost: 150 }),
      await timed("Tab after wakeherd wake", [BIN, "completion", "bash", "--line", "wakeherd wake "], local),
      ...rows,
    ];
  } finally {
    demo.kill();
    await ended;
  }
}

export async function run(): Promise<Row[]> {
  return [
    await timed("Node with an empty program", ["--input-type=module", "--eval", ""], {}),
    ...(await onSmallFleet()),
  ];
}
