import { setMaxListeners } from "node:events";
import { basename } from "node:path";
import { Option, type Command } from "commander";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { argument, countUpTo, durationUpTo } from "../arguments.ts";
import { withExamples } from "../examples.ts";
import { printJson } from "../output.ts";
import { conduct, type RunOptions } from "../run/conduct.ts";
import { Lease } from "../run/lease.ts";
import { shell } from "../run/shell.ts";
import { wishOf, withWish } from "../run/wish.ts";

const testTime = durationUpTo(86_400_000);

const append = (one: string, all?: string[]): string[] => [...(all ?? []), one];

async function run(options: RunOptions): Promise<void> {
  const wish = wishOf(options);
  await shell(`${options.mpirun} --version`).catch((error: unknown) => {
    throw new Refusal(`mpirun does not start (${messageOf(error)}); install Open MPI, or name it with --mpirun`);
  });
  const cancel = new AbortController();
  setMaxListeners(0, cancel.signal);
  // Only the program's name is told, since its arguments can hold secrets.
  const lease = await Lease.begin(options, basename(options.command[0]!), wish);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => cancel.abort());

  const fault = await conduct(options, lease, cancel.signal).catch((error: unknown) => error);
  const isCancelled = fault !== undefined && cancel.signal.aborted;
  const ended = await (fault === undefined || isCancelled
    ? lease.end(isCancelled ? "cancelled" : "succeeded")
    : // What a host or a build printed is for the caller only.
      lease.end("failed", messageOf(fault).split("\n")[0]));
  const chosen = ended.chosen === undefined ? undefined : ended.placement?.candidates[ended.chosen];
  if (options.json) printJson({ ...ended, ...chosen });
  if (isCancelled) throw new Refusal(`run ${ended.id} was cancelled`);
  if (fault !== undefined) throw fault;
}

export function define(command: Command): void {
  const testFor = new Option("--test-for <duration>", "how much of the main loop a test run times");
  const testLimit = new Option("--test-limit <duration>", "ends a test run, start-up included");
  withExamples(withWish(command, 4), {
    "Run on the fastest four hosts": "wakeherd run --hosts 4 -- ./jacobi 2000 50000",
    "Build on the hosts, and start 16 ranks on each":
      "wakeherd run --hosts 4 --slots 16 --build make -- ./solver in.cfg",
    "Say which lines show progress": "wakeherd run --hosts 8 --progress 'cycle (\\d+)' --iterations 9000 -- ./solver",
  })
    .argument("<program...>", "the MPI program and its arguments, after --")
    .option("--slots <count>", "ranks on each host", countUpTo(4096), 1)
    .option(
      "--progress <regex>",
      "the progress lines; its groups are iteration, total and residual (default: found in the output)",
      argument((text) => new RegExp(text)),
    )
    .option("--iterations <count>", "how many there will be, if the program does not say", countUpTo(1e15))
    .addOption(testFor.argParser(testTime).default(2000, "2s"))
    .addOption(testLimit.argParser(testTime).default(120_000, "2m"))
    .option("--test-anyway", "test-runs a program that names a full path which it could write to")
    .option("--build <command>", "builds the program on the hosts first")
    .option("--exclude <glob>", "files that copies leave out; can be repeated", append)
    .option("--mpirun <command>", "Open MPI's launcher, with any options of your own", "mpirun")
    .action((words: string[], options: Omit<RunOptions, "command">) => run({ ...options, command: words }));
}
