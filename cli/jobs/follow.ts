import { setTimeout as delay } from "node:timers/promises";
import type { JobJson } from "../../collector/queue/json.ts";
import type { OutputJson } from "../../collector/queue/routes.ts";
import { OutputLines } from "../../shared/jobs/output-lines.ts";
import { messageOf } from "../../shared/refusal.ts";
import { callCollector, type Call, type ClientOptions } from "../client.ts";
import { printJson, printRemark, printText } from "../output.ts";

const ASK_MS = 300;
/** Jobs go on while their collector restarts, and so does whoever waits for one. */
const OUTAGE_MS = 300_000;
const IS_AWAY = /^no (answer from|collector is running)|answered "50[234]/;

type Ask = <Answer>(route: string, query?: Call["query"]) => Promise<Answer>;

function patient(options: ClientOptions): Ask {
  let heardAt = -Infinity;
  return async <Answer>(route: string, query?: Call["query"]) => {
    for (; ; await delay(ASK_MS)) {
      try {
        const answer = await callCollector<Answer>(options, route, { query, quiet: true });
        heardAt = performance.now();
        return answer;
      } catch (error) {
        if (!IS_AWAY.test(messageOf(error)) || performance.now() - heardAt > OUTAGE_MS) throw error;
      }
    }
  };
}

export function outcomeOf({ id, state, late, reason }: JobJson): string {
  return `Job ${id} ${state === "cancelled" ? "was " : ""}${state}${late && state === "succeeded" ? ", but late" : ""}${reason ? `: ${reason}` : ""}.`;
}

export async function waitFor(ids: readonly number[], options: ClientOptions): Promise<JobJson[]> {
  const ask = patient(options);
  const jobs: JobJson[] = [];
  for (const id of ids) jobs.push(await ask<JobJson>(`/jobs/${id}`));
  for (const [at, id] of ids.entries()) {
    while (jobs[at]!.ended === null) {
      jobs[at] = await ask<JobJson>(`/jobs/${id}`);
      if (jobs[at].ended === null) await delay(ASK_MS);
    }
  }
  if (jobs.some(({ state }) => state !== "succeeded")) process.exitCode = 1;
  return jobs;
}

/** With `follows`, it goes on until the job ends, and fails if that does. A terminal gets no escapes of the job's. */
export async function printOutput(id: number, follows: boolean, options: ClientOptions): Promise<void> {
  const ask = patient(options);
  let output = "";
  const write = (text: string): void => {
    if (options.json) output += text;
    else printText(text);
  };
  const lines = new OutputLines();
  for (let after = 0; ;) {
    const { job, chunks } = await ask<OutputJson>(`/jobs/${id}/output`, { after });
    write(lines.add({ job, chunks }));
    after = chunks.at(-1)?.id ?? after;
    if (chunks.length > 0) continue;
    if (follows && job.ended === null) {
      await delay(ASK_MS);
      continue;
    }
    write(lines.end());
    if (options.json) printJson({ ...job, output });
    else if (follows) printRemark(outcomeOf(job));
    if (follows && job.state !== "succeeded") process.exitCode = 1;
    return;
  }
}
