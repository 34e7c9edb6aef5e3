import type { JSX } from "preact";
import { formatDuration } from "../../../shared/duration.ts";
import type { WorkersJson } from "../../queue/json.ts";
import { MISSING } from "../format.ts";
import { Badge, type Tone } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { NodeLink } from "../parts/node-link.tsx";
import { Table } from "../parts/table.tsx";
import { Age } from "../parts/time.tsx";
import { href } from "../route.ts";

const MOST_SHOWN = 200;
const TONES: Record<string, Tone> = { warm: "good", busy: "busy", lost: "warn" };

export function WorkersCards({ all: { types, workers } }: { all: WorkersJson }): JSX.Element {
  return (
    <>
      <Card title="Workers" aside={workers.length > MOST_SHOWN && <small>The first {MOST_SHOWN}</small>}>
        <Table
          label="Workers now"
          rows={workers.slice(0, MOST_SHOWN)}
          keyOf={({ id }) => id}
          whenEmpty="There is no worker now. One is made when a job needs it."
          columns={[
            { title: "Type", cell: ({ type }) => type },
            { title: "State", cell: ({ state }) => <Badge word={state} tone={TONES[state]} /> },
            { title: "For", cell: ({ since }) => <Age since={since} /> },
            { title: "Node", cell: ({ node }) => <NodeLink name={node} /> },
            { title: "User", cell: ({ user }) => user },
            {
              title: "Job",
              cell: ({ job }) =>
                job ? (
                  <a class="job-link" href={href(["jobs", String(job)])}>
                    Job {job}
                  </a>
                ) : (
                  MISSING
                ),
            },
            { title: "Jobs run", kind: "number", cell: ({ jobsRun }) => jobsRun },
          ]}
        />
      </Card>
      <Card title="Worker types">
        <Table
          label="Worker types of the config"
          rows={types}
          keyOf={({ name }) => name}
          whenEmpty=""
          columns={[
            { title: "Type", cell: ({ name }) => name },
            {
              title: "Pool",
              cell: ({ pool }) => (
                <a class="job-link" href={href(["power", pool])}>
                  {pool}
                </a>
              ),
            },
            { title: "Usual deadline", cell: ({ deadlineSeconds }) => formatDuration(deadlineSeconds * 1000) },
            { title: "Cores", kind: "number", cell: ({ cores }) => cores },
            { title: "Usable nodes", kind: "number", cell: ({ nodes }) => nodes || <Badge word="none" tone="warn" /> },
            { title: "Waiting", kind: "number", cell: ({ waiting }) => waiting },
            { title: "Running", kind: "number", cell: ({ running }) => running },
          ]}
        />
      </Card>
    </>
  );
}
