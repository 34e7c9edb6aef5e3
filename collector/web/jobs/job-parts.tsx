import type { JSX } from "preact";
import type { JobJson } from "../../queue/json.ts";
import { api } from "../api.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { confirm } from "../parts/confirm.tsx";
import { may } from "../session.ts";

export function JobState({ job }: { job: JobJson }): JSX.Element {
  return (
    <span class="job-state">
      <Badge word={job.state} tone={job.ended === null && job.state === "running" ? "busy" : undefined} />
      {job.late && <Badge word="late" tone="warn" />}
    </span>
  );
}

export function CancelButton({ job, done }: { job: JobJson; done: () => unknown }): JSX.Element | null {
  if (job.ended !== null || !may("jobs")) return null;
  const body =
    job.state === "running" ? `It is ${job.user}'s, and is killed at once.` : `It is ${job.user}'s, and has not begun.`;
  const ask = (): void =>
    confirm({ title: `Cancel job ${job.id}?`, body, submit: "Cancel the job", danger: true }, async () => {
      await api(`/jobs/${job.id}`, { method: "DELETE" });
      await done();
    });
  return (
    <Button small label={`Cancel job ${job.id}`} onClick={ask}>
      Cancel
    </Button>
  );
}
