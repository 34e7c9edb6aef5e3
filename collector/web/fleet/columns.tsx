import type { ComponentChildren } from "preact";
import type { FleetRow } from "../../api/live/protocol.ts";
import { formatNumber, MISSING } from "../format.ts";
import { Badge, toneOf } from "../parts/badge.tsx";
import { NodeLink } from "../parts/node-link.tsx";
import { Meter } from "../parts/meter.tsx";
import { Age } from "../parts/time.tsx";

export interface Column {
  /** Its name in the URL, and its cells' class. */
  id: string;
  title: string;
  /** What the collector sorts by, unless that is `fact`. */
  sort?: string;
  fact?: string;
  cell(row: FleetRow): ComponentChildren;
}

function percentColumn(id: string, title: string, fact: string): Column {
  return {
    id,
    title,
    fact,
    cell: ({ facts }) => (
      <>
        <Meter value={facts[fact]?.value} />
        {facts[fact]?.params.mount && <small title={facts[fact].params.mount}>{facts[fact].params.mount}</small>}
      </>
    ),
  };
}

export const columns: Column[] = [
  { id: "name", title: "Node", sort: "name", cell: ({ name }) => <NodeLink name={name} /> },
  {
    id: "state",
    title: "State",
    sort: "attention",
    cell: ({ name, state, stateSince, note, alerts, level }) => (
      <>
        <Badge word={state} />
        {state !== "up" && (
          <span class="since">
            for <Age since={stateSince} />
          </span>
        )}
        {level && (
          <span class={`pill ${toneOf(level)}`}>{alerts === 1 ? "1 alert" : `${formatNumber(alerts)} alerts`}</span>
        )}
        <span class="note" title={note}>
          {note.startsWith(`${name}: `) ? note.slice(name.length + 2) : note}
        </span>
      </>
    ),
  },
  { id: "domain", title: "Domain", sort: "domain", cell: ({ domain }) => domain },
  { id: "role", title: "Role", sort: "role", cell: ({ role }) => <span class={role}>{role}</span> },
  percentColumn("cpu", "CPU", "cpu.busyPercent"),
  percentColumn("memory", "Memory", "memory.usedPercent"),
  {
    id: "load",
    title: "Load",
    fact: "load.one",
    cell: ({ facts }) => (facts["load.one"]?.value as number | undefined)?.toFixed(2) ?? MISSING,
  },
  percentColumn("disk", "Fullest disk", "filesystem.usedPercent"),
];
