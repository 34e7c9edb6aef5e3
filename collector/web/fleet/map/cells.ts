import { signal } from "@preact/signals";
import type { Group, Mark } from "../../../api/live/protocol.ts";
import { onMessage } from "../../connection.ts";

export interface Cells {
  fact: string;
  names: string[];
  groups: Group[];
  /** These two change in place. A missing reading is NaN. */
  values: Float64Array;
  marks: Mark[];
}

export const cells = signal<Cells | undefined>(undefined);

const painters = new Set<() => void>();
/** The painters that have not seen the latest change, those that have waited longest first. */
const behind = new Set<() => void>();

/** Calls back in a frame after cells have changed. Returns its end. */
export function onCells(painter: () => void): () => void {
  painters.add(painter);
  return () => {
    painters.delete(painter);
    behind.delete(painter);
  };
}

/** Each canvas that is touched is copied whole. While the map scrolls they take turns, one in a frame. */
const SCROLL_ENDS_MS = 100;
let scrolledAt = -Infinity;
let frame = 0;
addEventListener("scroll", () => (scrolledAt = performance.now()), { passive: true });

function paint(): void {
  for (const painter of behind) {
    behind.delete(painter);
    painter();
    if (performance.now() - scrolledAt < SCROLL_ENDS_MS) break;
  }
  frame = behind.size > 0 ? requestAnimationFrame(paint) : 0;
}

onMessage((message) => {
  if (message.topic !== "map") return;
  const { fact, names, groups } = message;
  const current = names
    ? {
        fact,
        names,
        groups: groups!,
        values: new Float64Array(names.length).fill(NaN),
        marks: names.map((): Mark => "up"),
      }
    : groups
      ? { ...cells.value!, groups }
      : cells.value!;
  for (const [cell, value] of message.values) current.values[cell] = value ?? NaN;
  for (const [cell, mark] of message.marks) current.marks[cell] = mark;
  for (const painter of painters) behind.add(painter);
  frame ||= requestAnimationFrame(paint);
  cells.value = current;
});
