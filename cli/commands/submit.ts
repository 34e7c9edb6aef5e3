import type { Command } from "commander";
import type { JobJson } from "../../collector/queue/json.ts";
import { formatDuration } from "../../shared/duration.ts";
import { countUpTo, durationText } from "../arguments.ts";
import { callCollector, CollectorRefusal, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { outcomeOf, printOutput, waitFor } from "../jobs/follow.ts";
import { printJson, printLine, printRemark } from "../output.ts";

interface Options extends ClientOptions {
  worker: string;
  deadline?: string;
  estimate?: string;
  workers?: number;
  rerun?: boolean;
  wait?: boolean;
  follow?: boolean;
}

async function submit(command: string[], options: Options): Promise<void> {
  const { worker, deadline, estimate, workers, rerun, json } = options;
  const body = { worker, command, deadline, estimate, workers, rerun };
  const job = await callCollector<JobJson>(options, "/jobs", { body }).catch((error: unknown) => {
    if (json && error instanceof CollectorRefusal) printJson(error.answer);
    throw error;
  });
  const inMs = Date.parse(job.predictedFinish ?? job.deadline) - Date.parse(job.submitted);
  const line = `Job ${job.id} is admitted, and should finish within ${formatDuration(inMs)}.`;
  if (!options.follow && !options.wait) return json ? printJson(job) : printLine(line);
  printRemark(line);
  if (options.follow) return printOutput(job.id, true, options);
  const [ended] = await waitFor([job.id], options);
  return json ? printJson(ended) : printLine(outcomeOf(ended!));
}

export function define(command: Command): void {
  withExamples(command, {
    "Run a test suite within half an hour": "wakeherd submit --worker vm --deadline 30m --estimate 5m -- make test",
    "Watch it run in four workers": "wakeherd submit --worker vm --workers 4 --follow -- ./render",
  });
  withCollector(command)
    .argument("<command...>", "a program and its arguments, after --; no shell reads them")
    .requiredOption("--worker <type>", "a worker type of the collector's config")
    .option("--deadline <duration>", "from now (default: the worker type's)", durationText)
    .option("--estimate <duration>", "its run time (default: from past runs, or else the type's)", durationText)
    .option("--workers <count>", "run it in so many workers at once", countUpTo(1024))
    .option("--rerun", "run it again if its node dies")
    .option("--wait", "wait for its end, and fail if it does")
    .option("--follow", "as --wait, and print its output; Ctrl-C leaves the job running")
    .action(submit);
}
