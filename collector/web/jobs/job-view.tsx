import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { formatDuration } from "../../../shared/duration.ts";
import { commandText } from "../../../shared/jobs/command-text.ts";
import { OutputLines } from "../../../shared/jobs/output-lines.ts";
import type { JobJson } from "../../queue/json.ts";
import type { OutputJson } from "../../queue/routes.ts";
import { api } from "../api.ts";
import { useAsked } from "../asked.ts";
import { someOf } from "../format.ts";
import { Card } from "../parts/card.tsx";
import { Command } from "../parts/command.tsx";
import { Time } from "../parts/time.tsx";
import { href } from "../route.ts";
import { may } from "../session.ts";
import { CancelButton, JobState } from "./job-parts.tsx";

const ASK_MS = 1000;

function Output({ id }: { id: string }): JSX.Element {
  const text = useSignal("");
  useEffect(() => {
    const lines = new OutputLines();
    let [after, isShown] = [0, true];
    const read = async (): Promise<void> => {
      if (!isShown) return;
      // The page says elsewhere that the collector is away.
      const page = await api<OutputJson>(`/jobs/${id}/output`, { query: { after } }).catch(() => undefined);
      if (page) text.value += lines.add(page);
      after = page?.chunks.at(-1)?.id ?? after;
      if (page?.chunks.length) void read();
      else if (page?.job.ended) text.value += lines.end();
      else setTimeout(() => void read(), ASK_MS);
    };
    void read();
    return () => void (isShown = false);
  }, [id]);
  if (!text.value) return <p class="empty">It has printed nothing.</p>;
  return (
    <div class="job-output" role="group" aria-label="What it printed" tabIndex={0}>
      <pre>{text.value}</pre>
    </div>
  );
}

export function JobView({ id }: { id: string }): JSX.Element {
  const [answer, askNow, fault] = useAsked<JobJson>(`/jobs/${id}`);
  const job = answer.value;
  const timeOf = (at: string | null): ComponentChildren => at && <Time at={at} />;
  const fields = job && {
    User: job.user,
    Workers: `${job.workers} × ${job.worker}`,
    Nodes: someOf([...new Set(job.nodes)]),
    Estimate: formatDuration(job.estimateSeconds * 1000),
    Submitted: timeOf(job.submitted),
    Started: timeOf(job.started),
    "Should finish": timeOf(job.predictedFinish),
    Ended: timeOf(job.ended),
    Deadline: timeOf(job.deadline),
  };
  return (
    <>
      <div class="heading">
        <h1>Job {id}</h1>
        {job && (
          <span class="job-standing">
            <JobState job={job} />
          </span>
        )}
        {job && <CancelButton job={job} done={askNow} />}
        <a class="job-link" href={href(["jobs"])}>
          All jobs
        </a>
      </div>
      {!job && <p class="empty">{fault.value || "Loading…"}</p>}
      {job && (
        <Card title="Details">
          <div class="job-inset">
            {job.command && <Command>{commandText(job.command)}</Command>}
            {job.reason && <p class="job-reason">{job.reason}</p>}
            <dl class="job-fields">
              {Object.entries(fields!).map(
                ([name, value]) =>
                  value && (
                    <div key={name}>
                      <dt>{name}</dt>
                      <dd>{value}</dd>
                    </div>
                  ),
              )}
            </dl>
          </div>
        </Card>
      )}
      {job && may("jobs") && (
        <Card title="Output">
          <Output id={id} />
        </Card>
      )}
    </>
  );
}
