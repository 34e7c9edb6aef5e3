import type { JSX } from "preact";
import { byName } from "../../fleet/name-order.ts";
import { NodeLink } from "../parts/node-link.tsx";

const MOST_NAMED = 24;
export const MOST_GROUPS = 40;

/** Rows that differ only in their node, in the order of each group's first. */
export function grouped<Row>(rows: readonly Row[], keyOf: (row: Row) => string): [key: string, rows: Row[]][] {
  const groups = new Map<string, Row[]>();
  for (const row of rows) if (!groups.get(keyOf(row))?.push(row)) groups.set(keyOf(row), [row]);
  return [...groups];
}

export function NodeNames({ names }: { names: readonly string[] }): JSX.Element {
  return (
    <div class="power-names">
      {names
        .toSorted(byName.compare)
        .slice(0, MOST_NAMED)
        .map((name, index) => (
          <NodeLink key={index} name={name} />
        ))}
      {names.length > MOST_NAMED && <small>and {names.length - MOST_NAMED} more</small>}
    </div>
  );
}
