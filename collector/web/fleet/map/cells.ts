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

const painters = new Set<(changed: ReadonlySet<number>) => void>();
const changed = new Set<number>();

/** Calls back once a frame with the cells that have changed. Returns its end. */
export function onCells(painter: (changed: ReadonlySet<number>) => void): () => void {
  painters.add(painter);
  return () => painters.delete(painter);
}

/** While the map scrolls, frames are needed for that, and new readings are painted at most this often. */
const WHILE_SCROLLING_MS = 200;
let [scrolledAt, paintedAt] = [0, 0];
addEventListener("scroll", () => (scrolledAt = performance.now()), { passive: true });

function paint(): void {
  const time = performance.now();
  if (time - Math.min(scrolledAt, paintedAt) < WHILE_SCROLLING_MS) return void requestAnimationFrame(paint);
  paintedAt = time;
  for (const painter of painters) painter(changed);
  changed.clear();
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
  const wasIdle = changed.size === 0;
  for (const [cell, value] of message.values) current.values[cell] = value ?? NaN;
  for (const [cell, mark] of message.marks) current.marks[cell] = mark;
  if (!names) for (const [cell] of [...message.values, ...message.marks]) changed.add(cell);
  if (wasIdle && changed.size > 0) requestAnimationFrame(paint);
  cells.value = current;
});
