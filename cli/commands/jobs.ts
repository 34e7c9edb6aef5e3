import type { Command } from "commander";
import type { DesktopsJson, JobJson, WorkersJson } from "../../collector/queue/json.ts";
import { JOB_STATES } from "../../collector/queue/records.ts";
import { formatDuration } from "../../shared/duration.ts";
import { commandText } from "../../shared/jobs/command-text.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { argument, countUpTo } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { outcomeOf, printOutput, waitFor } from "../jobs/follow.ts";
import { localTime } from "../local-time.ts";
import { printFields, printJson, printLine, printRemark, printTable } from "../output.ts";

const jobId = countUpTo(Number.MAX_SAFE_INTEGER);
const jobIds = (text: string, before: number[] = []): number[] => [...before, jobId(text)];
const states = argument((text) => {
  if (text.split(",").every((word) => JOB_STATES.some((state) => state === word))) return text;
  throw new Refusal(`write one or more of ${JOB_STATES.join(",")}`);
});
const timeOf = (time: string | null): string | undefined => (time === null ? undefined : localTime(time));
const stateOf = ({ state, late }: JobJson): string => (late ? `${state}, late` : state);

async function list(options: ClientOptions & { state?: string; user?: string; limit?: number }): Promise<void> {
  const { state, user, limit } = options;
  const jobs = (await callCollector<JobJson[]>(options, "/jobs", { query: { state, user, limit } })).reverse();
  if (options.json) return printJson(jobs);
  printTable(
    jobs,
    {
      JOB: ({ id }) => id,
      STATE: stateOf,
      USER: (job) => job.user,
      WORKER: ({ worker, workers }) => (workers > 1 ? `${workers} × ${worker}` : worker),
      DEADLINE: ({ deadline }) => localTime(deadline),
      FINISH: ({ ended, predictedFinish }) => timeOf(ended ?? predictedFinish),
      COMMAND: ({ command }) => command && commandText(command),
    },
    "There are no such jobs.",
  );
}

async function show(id: number, options: ClientOptions): Promise<void> {
  const job = await callCollector<JobJson>(options, `/jobs/${id}`);
  if (options.json) return printJson(job);
  printFields([
    ["State", stateOf(job)],
    ["Reason", job.reason ?? undefined],
    ["Command", commandText(job.command ?? [])],
    ["User", job.user],
    ["Workers", `${job.workers} × ${job.worker}`],
    ["Nodes", [...new Set(job.nodes)].join(", ")],
    ["Estimate", formatDuration(job.estimateSeconds * 1000)],
    ["Submitted", timeOf(job.submitted)],
    ["Started", timeOf(job.started)],
    ["Should finish", timeOf(job.predictedFinish)],
    ["Ended", timeOf(job.ended)],
    ["Deadline", timeOf(job.deadline)],
  ]);
}

function printOutcomes(jobs: JobJson[], { json }: ClientOptions): void {
  if (json) printJson(jobs);
  else for (const job of jobs) printLine(outcomeOf(job));
}

/** One that has just ended does not spare the others. */
async function cancel(ids: number[], options: ClientOptions): Promise<void> {
  const jobs: JobJson[] = [];
  for (const id of ids) {
    try {
      jobs.push(await callCollector<JobJson>(options, `/jobs/${id}`, { method: "DELETE" }));
    } catch (error) {
      if (ids.length === 1) throw error;
      printRemark(messageOf(error));
      process.exitCode = 1;
    }
  }
  printOutcomes(jobs, options);
}

async function workers(options: ClientOptions): Promise<void> {
  const all = await callCollector<WorkersJson>(options, "/workers");
  if (options.json) return printJson(all);
  printTable(
    all.types,
    {
      TYPE: ({ name }) => name,
      POOL: ({ pool }) => pool,
      "USABLE NODES": ({ nodes }) => nodes,
      WAITING: ({ waiting }) => waiting,
      RUNNING: ({ running }) => running,
    },
    'The collector\'s config has no "workers".',
  );
  printLine("");
  printTable(
    all.workers,
    {
      WORKER: ({ id }) => id,
      TYPE: ({ type }) => type,
      NODE: ({ node }) => node,
      USER: ({ user }) => user,
      STATE: ({ state }) => state,
      JOB: ({ job }) => job,
      "JOBS RUN": ({ jobsRun }) => jobsRun,
    },
    "There is no worker now.",
  );
}

async function desktops(pool: string | undefined, options: ClientOptions): Promise<void> {
  const all = await callCollector<DesktopsJson>(options, "/desktops");
  const classes = all.filter((each) => pool === undefined || each.pool === pool);
  if (options.json) return printJson(classes);
  const rows = classes.flatMap(({ title, room, worker, image, start, seats }) => {
    const heading = [title, room, localTime(start), worker, image].filter(Boolean).join(", ");
    return seats.map((seat) => ({ ...seat, heading }));
  });
  printTable(
    rows,
    {
      SEAT: ({ seat }) => seat,
      STATE: ({ state }) => state,
      NODE: ({ node }) => node,
      ADDRESS: ({ address, reason }) => address ?? reason,
    },
    "No class of the next two days names a worker type.",
    ({ heading }) => heading,
  );
}

export function define(command: Command): void {
  const sub = (name: string, summary: string, example: string, isDefault = false): Command =>
    withExamples(withCollector(command.command(name, { isDefault }).description(summary)), {
      [`${summary[0]!.toUpperCase()}${summary.slice(1)}`]: `wakeherd jobs ${name} ${example}`.trim(),
    });
  sub("list", "list the latest jobs", "--state waiting,running", true)
    .option("--state <states>", `some of ${JOB_STATES.join(",")}`, states)
    .option("--user <name>", "only this user's")
    .option("--limit <count>", "how many (default: 100)", countUpTo(10_000))
    .action(list);
  sub("show", "show a job", "17").argument("<job>", "its number", jobId).action(show);
  sub("output", "print a job's output", "17 --follow")
    .argument("<job>", "its number", jobId)
    .option("-f, --follow", "go on until it ends, and fail if it does")
    .action((id: number, options: ClientOptions & { follow?: boolean }) =>
      printOutput(id, options.follow ?? false, options),
    );
  sub("wait", "wait for jobs, and fail unless all succeed", "17 18")
    .argument("<jobs...>", "their numbers", jobIds)
    .action(async (ids: number[], options: ClientOptions) => printOutcomes(await waitFor(ids, options), options));
  sub("cancel", "cancel jobs", "17").argument("<jobs...>", "their numbers", jobIds).action(cancel);
  sub("workers", "list the worker types and their workers", "").action(workers);
  sub("desktops", "list each seat's address for the next two days' classes", "lab")
    .argument("[pool]", "only this pool's")
    .action(desktops);
}
