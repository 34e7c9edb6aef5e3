import type { FleetRow, Group, Summary } from "../../collector/api/live/protocol.ts";
import type { EventJson } from "../../collector/fleet/event-json.ts";
import { NODE_STATES } from "../../shared/node.ts";
import { printable } from "../../shared/printable.ts";
import { localTime } from "../local-time.ts";
import { groupHeading, orderOf } from "../nodes/arrangement.ts";
import { factColumns, factTitle, unitOf } from "../nodes/readings.ts";
import { nodeColumns } from "../nodes/table.ts";
import { counted } from "../output.ts";
import { painted, type Tone } from "../terminal/colour.ts";
import { layOut, type Columns } from "../terminal/table.ts";
import { shorten } from "../terminal/width.ts";
import { EVENT_LINES, type Choice } from "./state.ts";

/** What the collector last said. */
export interface Sight {
  summary?: Summary;
  nodes: FleetRow[];
  offset: number;
  total?: number;
  groups: Group[];
  events: EventJson[];
  outage?: string;
}

export interface Size {
  columns: number;
  rows: number;
}

const KEYS = "q quit  / search  s sort  r reverse  g group  a attention  ↑↓ PgUp PgDn scroll";
const BAR_CELLS = 5;
const clockOf = (time: string | number): string => localTime(new Date(time).toISOString()).slice(11);
const eventLines = ({ rows }: Size): number => (rows >= 16 ? 1 + EVENT_LINES : 0);
const tableLines = (size: Size): number => Math.max(1, size.rows - 4 - eventLines(size));

/** How many nodes are sure to fit, with a heading for each group that may begin among them. */
export function pageOf(size: Size, { groups }: Pick<Sight, "groups">): number {
  const lines = tableLines(size);
  return Math.max(1, Math.floor(lines / 2), lines - groups.length);
}

function summaryText({ time, nodes, alerts, proposals, paused }: Summary): string {
  const states = NODE_STATES.flatMap((state) => (nodes[state] ? `${nodes[state]} ${state}` : []));
  const parts = [
    states.join(", ") || "no nodes",
    counted(alerts, "alert"),
    proposals > 0 && counted(proposals, "proposal"),
  ];
  return [clockOf(time), paused && "PAUSED", ...parts].filter(Boolean).join("  ·  ");
}

function choiceText(choice: Choice, { nodes, offset, total = 0 }: Sight): string {
  const { search, isTyping, attention, state, domain, label = {} } = choice;
  const parts = [
    nodes.length > 0 ? `${offset + 1}-${offset + nodes.length} of ${total}` : "no node",
    `by ${factTitle(choice.sort).toLowerCase()}${choice.reverse ? ", reversed" : ""}`,
    attention && "needing attention",
    state,
    domain && `domain ${domain}`,
    ...Object.entries(label).map((pair) => pair.join("=")),
    (search || isTyping) && `search: ${search}${isTyping ? "▏" : ""}`,
  ];
  return parts.filter(Boolean).join("  ·  ");
}

/** Each is as wide whatever it shows, so that the table holds still. Percentages get a bar if there is room. */
function steadyColumns(facts: readonly string[], nodes: readonly FleetRow[], hasRoom: boolean): Columns<FleetRow> {
  const steady = Object.entries(factColumns(facts, nodes)).map(([title, read], at) => {
    const [spec, isPercent] = [facts[at]!, unitOf(facts[at]!) === "percent"];
    const cell = (node: FleetRow): string => {
      const text = String(read(node) ?? "-").padStart(isPercent ? 4 : 6);
      const value = node.facts[spec]?.value;
      if (!isPercent || !hasRoom) return text;
      const filled = Math.max(0, Math.min(BAR_CELLS, Math.round((Number(value) / 100) * BAR_CELLS)));
      return `${typeof value === "number" ? "■".repeat(filled).padEnd(BAR_CELLS, "·") : " ".repeat(BAR_CELLS)} ${text}`;
    };
    return [title, cell] as const;
  });
  return Object.fromEntries(steady);
}

/** The lines of the screen. None is wider than it, and there are as many as it has. */
export function frameOf(sight: Sight, choice: Choice, size: Size, colour: boolean): string[] {
  const { summary, nodes, outage } = sight;
  const line = (text: string, tone?: Tone): string =>
    painted(shorten(printable(text), size.columns), colour ? tone : undefined);
  const { NAME, STATE, ...place } = nodeColumns;
  const isWide = size.columns >= 110;
  const facts = steadyColumns(orderOf(choice).facts, nodes, size.columns >= 80);
  const columns = { NAME: NAME!, STATE: STATE!, ...(isWide && place), ...facts, NOTE: (node: FleetRow) => node.note };
  const table = layOut<FleetRow>(nodes, columns, { width: size.columns, colour: colour && !outage, clip: true });

  const headings = new Map<number, string>();
  let start = -sight.offset;
  for (const group of choice.group ? sight.groups : []) {
    if (start + group.size > 0) headings.set(Math.max(0, start), line(groupHeading(choice.group!, group), "changing"));
    start += group.size;
  }
  const body = table.rows.flatMap((row, at) => (headings.has(at) ? [headings.get(at)!, ...row] : row));
  if (sight.total === 0)
    body.push(line(Object.values(summary?.nodes ?? {}).some(Boolean) ? "No node matches." : "No node has joined yet."));
  const filled = (lines: readonly string[], count: number): string[] =>
    Array.from({ length: count }, (_, at) => lines[at] ?? "");
  const events = sight.events.map(({ time, message }) => line(`${clockOf(time)}  ${message}`, "faint"));
  const status = summary ? summaryText(summary) : "Connecting…";
  return [
    outage
      ? line(`DISCONNECTED, showing ${summary ? clockOf(summary.time) : "nothing"}; trying again: ${outage}`, "bad")
      : line(status, "bold"),
    line(choiceText(choice, sight)),
    ...filled([...table.head, ...body], 1 + tableLines(size)),
    ...filled(["", ...events.reverse()], eventLines(size)),
    line(choice.isTyping ? "Enter keeps the search  Esc clears it  such as: web cpu>80 room=b12" : KEYS, "inverse"),
  ].slice(0, size.rows);
}
