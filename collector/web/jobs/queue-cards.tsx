import type { JSX } from "preact";
import { commandText } from "../../../shared/jobs/command-text.ts";
import type { JobJson, WorkersJson } from "../../queue/json.ts";
import { useAsked } from "../asked.ts";
import { MISSING, someOf } from "../format.ts";
import { Card } from "../parts/card.tsx";
import { Command } from "../parts/command.tsx";
import { Table, type TableColumn } from "../parts/table.tsx";
import { Time } from "../parts/time.tsx";
import { href } from "../route.ts";
import { may } from "../session.ts";
import { CancelButton, JobState } from "./job-parts.tsx";

const keyOf = ({ id }: JobJson): string => String(id);

function columnsOf(finish: string): TableColumn<JobJson>[] {
  const command: TableColumn<JobJson> = {
    title: "Command",
    cell: (job) => <code class="job-command">{commandText(job.command ?? [])}</code>,
  };
  return [
    {
      title: "Job",
      cell: ({ id }) => (
        <a class="job-link" href={href(["jobs", String(id)])}>
          Job {id}
        </a>
      ),
    },
    { title: "State", cell: (job) => <JobState job={job} /> },
    ...(may("jobs") ? [command] : []),
    { title: "User", cell: ({ user }) => user },
    { title: "Worker", cell: ({ worker, workers }) => (workers > 1 ? `${workers} × ${worker}` : worker) },
    { title: "Nodes", cell: ({ nodes }) => someOf([...new Set(nodes)], 3) || MISSING },
    {
      title: finish,
      cell: ({ ended, predictedFinish }) =>
        (ended ?? predictedFinish) ? <Time at={(ended ?? predictedFinish)!} /> : "no room",
    },
    { title: "Deadline", cell: ({ deadline }) => <Time at={deadline} /> },
  ];
}

export function QueueCards({ types }: Pick<WorkersJson, "types">): JSX.Element {
  const [open, askOpen] = useAsked<JobJson[]>("/jobs?state=waiting,running&limit=200");
  const [ended, askEnded] = useAsked<JobJson[]>("/jobs?state=succeeded,failed,cancelled&limit=15");
  const total = (key: "waiting" | "running"): number => types.reduce((sum, type) => sum + type[key], 0);
  const isCut = open.value?.length === 200;
  const done = (): unknown => Promise.all([askOpen(), askEnded()]);
  return (
    <>
      <Card
        title="Queue"
        aside={
          <small>
            {total("running")} running, {total("waiting")} waiting{isCut && "; the latest 200 are shown"}
          </small>
        }
      >
        <Table
          label="Jobs that wait or run"
          rows={open.value?.toSorted((a, b) => a.state.localeCompare(b.state) || a.deadline.localeCompare(b.deadline))}
          keyOf={keyOf}
          whenEmpty="No job waits or runs."
          columns={[
            ...columnsOf("Should finish"),
            { title: "Cancel", kind: "buttons", cell: (job) => <CancelButton job={job} done={done} /> },
          ]}
        />
        {open.value?.length === 0 && may("jobs") && (
          <div class="job-inset">
            <Command>{`wakeherd submit --worker ${types[0]!.name} --deadline 30m -- COMMAND`}</Command>
          </div>
        )}
      </Card>
      {Boolean(ended.value?.length) && (
        <Card title="Ended">
          <Table
            label="The latest jobs that have ended"
            rows={ended.value}
            keyOf={keyOf}
            whenEmpty=""
            columns={columnsOf("Ended")}
          />
        </Card>
      )}
    </>
  );
}
