import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { Argument, Command } from "commander";
import { runProgram } from "../../cli/program.ts";
import { messageOf } from "../../shared/refusal.ts";
import { inOwnProcess } from "./apart.ts";
import { tableOf } from "./report.ts";
import type { Row } from "./row.ts";

const SUFFIX = ".bench.ts";
const known = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));

/** Each gets a process of its own, so that none inherits another's heap or compiled code. */
async function runBenchmark(name: string): Promise<{ name: string; rows: Row[]; error?: string }> {
  console.error(`Running ${name}…`);
  try {
    return { name, rows: await inOwnProcess<Row[]>(new URL(name + SUFFIX, import.meta.url).href, "run") };
  } catch (error) {
    return { name, rows: [], error: messageOf(error) };
  }
}

async function runBenchmarks(names: string[], options: { json?: boolean }): Promise<void> {
  const machine = `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`;
  const benchmarks = [];
  for (const name of names.length > 0 ? names : known) {
    const result = await runBenchmark(name);
    benchmarks.push(result);
    if (!options.json) console.log(`## ${name}\n\n${result.error ?? tableOf(result.rows)}\n`);
  }
  const rows = benchmarks.flatMap((benchmark) => benchmark.rows);
  const met = rows.filter((row) => row.met === true).length;
  const missed = rows.filter((row) => row.met === false).length;
  const broken = benchmarks.filter((benchmark) => benchmark.error !== undefined).length;
  if (options.json) console.log(JSON.stringify({ machine, benchmarks, met, missed, broken }, undefined, 2));
  else console.log(`${met} targets met, ${missed} missed, ${broken} benchmarks broken, on ${machine}`);
  if (missed + broken > 0) process.exitCode = 1;
}

await runProgram(
  new Command("npm run bench --")
    .exitOverride()
    .addArgument(new Argument("[names...]", "the benchmarks to run (default: all)").choices(known))
    .option("--json", "print JSON")
    .action(runBenchmarks),
);
