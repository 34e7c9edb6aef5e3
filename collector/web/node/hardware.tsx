import type { JSX } from "preact";
import { describeFact } from "../facts.ts";
import { formatValue } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import type { NodeData } from "./node-data.ts";

interface Part {
  kind: string;
  /** The fact that is true or above 0 when the part is unwell, unless `wellIf` says otherwise. */
  verdict: string;
  wellIf?: boolean;
  unwell: string;
  /** Goes before a name that is only a number. */
  prefix?: string;
  /** With no verdict and this fact at 0, it is only an empty socket. */
  emptyBy?: string;
  /** Further facts, with the words that follow their values. */
  figures: Record<string, string>;
}

const parts: Part[] = [
  {
    kind: "RAID",
    verdict: "raid.degraded",
    unwell: "degraded",
    figures: { "raid.missingDisks": "missing", "raid.syncedPercent": "synced" },
  },
  {
    kind: "disk",
    verdict: "smart.failing",
    unwell: "failing",
    figures: { "smart.celsius": "", "smart.wearPercent": "worn", "smart.reallocatedSectors": "reallocated" },
  },
  {
    kind: "memory",
    prefix: "controller ",
    verdict: "ecc.uncorrectedErrors",
    unwell: "errors",
    figures: { "ecc.uncorrectedErrors": "uncorrected", "ecc.correctedErrors": "corrected" },
  },
  { kind: "GPU", verdict: "gpu.lost", unwell: "lost", figures: { "gpu.celsius": "", "gpu.watts": "" } },
  { kind: "InfiniBand", verdict: "infiniband.up", wellIf: true, unwell: "down", figures: {} },
  { kind: "fan", verdict: "fan.failing", unwell: "failing", figures: { "fan.rpm": "" }, emptyBy: "fan.rpm" },
];

export const hardwareFacts = [...new Set(parts.flatMap(({ verdict, figures }) => [verdict, ...Object.keys(figures)]))];

export function Hardware({ data }: { data: NodeData }): JSX.Element | null {
  const rows = parts.flatMap(({ kind, prefix, verdict, wellIf = false, unwell, figures, emptyBy }) =>
    [...data.current(verdict)].flatMap(([name, value]) => {
      if (value === null && emptyBy && data.current(emptyBy).get(name) === 0) return [];
      const about = Object.entries(figures).flatMap(([fact, words]) => {
        const figure = data.current(fact).get(name);
        return typeof figure === "number" ? `${formatValue(figure, describeFact(fact)?.unit)} ${words}`.trim() : [];
      });
      return (
        <li key={`${kind} ${name}`}>
          <span>
            {prefix}
            {name}
          </span>
          <small>{[kind, ...about].join(", ")}</small>
          {value === null ? (
            <Badge word="no verdict" />
          ) : Boolean(value) === wellIf ? (
            <Badge word="ok" />
          ) : (
            <Badge word={unwell} tone="bad" />
          )}
        </li>
      );
    }),
  );
  if (rows.length === 0) return null;
  return (
    <Card title="Hardware">
      <ul class="facts">{rows}</ul>
    </Card>
  );
}
