import type { ComponentChildren } from "preact";
import { USUAL_FACTS } from "../../api/live/fact-spec.ts";
import type { FleetRow } from "../../api/live/protocol.ts";
import { describeFact } from "../facts.ts";
import { formatNumber, formatValue } from "../format.ts";
import { Badge, toneOf } from "../parts/badge.tsx";
import { NodeLink } from "../parts/node-link.tsx";
import { Meter } from "../parts/meter.tsx";
import { Age } from "../parts/time.tsx";
import { listParam } from "../route.ts";

export interface Column {
  /** What the collector sorts by, and its name in the address. */
  id: string;
  title: string;
  /** Its cells' class. */
  kind: string;
  cell(row: FleetRow): ComponentChildren;
}

export const MOST_FACTS = 6;

const usual = new Map([
  [USUAL_FACTS.cpu, { title: "CPU", unit: "percent", kind: "cpu" }],
  [USUAL_FACTS.memory, { title: "Memory", unit: "percent", kind: "memory" }],
  [USUAL_FACTS.disk, { title: "Fullest disk", unit: "percent", kind: "disk" }],
  [USUAL_FACTS.load, { title: "Load", unit: "", kind: "load" }],
]);

export const usualFacts = [...usual.keys()];

export function titleOf(spec: string): string {
  return usual.get(spec)?.title ?? spec;
}

/** The usual facts need no catalogue, so the first paint does not wait for it. */
export function unitOf(spec: string): string | undefined {
  return (usual.get(spec) ?? describeFact(spec))?.unit;
}

export function currentFacts(): string[] {
  return (listParam("columns") ?? usualFacts).filter((spec) => unitOf(spec) !== undefined).slice(0, MOST_FACTS);
}

export function factColumn(spec: string, place: number): Column {
  const unit = unitOf(spec);
  return {
    id: spec,
    title: titleOf(spec),
    kind: `fact fact-${place} ${usual.get(spec)?.kind ?? "other"}`,
    cell({ facts }) {
      const value = facts[spec]?.value;
      const instance = spec.includes(":") ? undefined : Object.values(facts[spec]?.params ?? {})[0];
      const text = spec === USUAL_FACTS.load && typeof value === "number" ? value.toFixed(2) : formatValue(value, unit);
      return (
        <>
          {unit === "percent" ? <Meter value={value} /> : <span>{text}</span>}
          {instance && <small title={instance}>{instance}</small>}
        </>
      );
    },
  };
}

export const nodeColumns: Column[] = [
  { id: "name", title: "Node", kind: "name", cell: ({ name }) => <NodeLink name={name} /> },
  {
    id: "attention",
    title: "State",
    kind: "state",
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
  { id: "domain", title: "Domain", kind: "domain", cell: ({ domain }) => domain },
  { id: "role", title: "Role", kind: "role", cell: ({ role }) => <span class={role}>{role}</span> },
];
