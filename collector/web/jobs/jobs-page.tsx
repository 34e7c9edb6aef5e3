import type { JSX } from "preact";
import type { WorkersJson } from "../../queue/json.ts";
import { useAsked } from "../asked.ts";
import { Command } from "../parts/command.tsx";
import { route } from "../route.ts";
import { DesktopsCards } from "./desktops-cards.tsx";
import { JobView } from "./job-view.tsx";
import { QueueCards } from "./queue-cards.tsx";
import { Runs } from "./runs.tsx";
import { WorkersCards } from "./workers-cards.tsx";
import "./jobs.css";

const EXAMPLE = `"workers": {
  "vm": { "pool": "batch", "startTime": "3m" }
}`;

function Queue(): JSX.Element {
  const [workers, , fault] = useAsked<WorkersJson>("/workers");
  if (!workers.value) return <p class="empty">{fault.value || "Loading…"}</p>;
  if (workers.value.types.length === 0) {
    return (
      <section class="notice card">
        <h2>There is no worker type</h2>
        <p>
          Jobs and the desktops of a class run in workers, such as containers or virtual machines. Add a type to the
          collector's config and restart it.
        </p>
        <Command>{EXAMPLE}</Command>
      </section>
    );
  }
  return (
    <>
      <QueueCards types={workers.value.types} />
      <DesktopsCards />
      <WorkersCards all={workers.value} />
    </>
  );
}

export function JobsPage(): JSX.Element {
  const id = route.value.path[1];
  if (id && /^\d+$/.test(id)) return <JobView key={id} id={id} />;
  return (
    <>
      <div class="heading">
        <h1>Jobs</h1>
      </div>
      <Queue />
      <Runs />
    </>
  );
}
