import { useSignal, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { go, href } from "../../route.ts";
import { may } from "../../session.ts";
import { select, selection } from "../selection.tsx";
import { onCells } from "./cells.ts";
import { cellAt, cellBeside, cornerOf, GAP } from "./layout.ts";
import type { Picture } from "./paint.ts";

const marks: Record<string, string> = { alarm: "up, with an alarm", warn: "up, to look at" };

/** The pointer stays with its node when others come and go. */
export type Pointed = { name: string; byKey: boolean } | undefined;

export interface Handlers {
  onKeyDown(event: KeyboardEvent): void;
  onMouseMove(event: MouseEvent): void;
  onClick(event: MouseEvent): void;
}

export function handlersFor({ cells: { names }, layout }: Picture, pointed: Signal<Pointed>): Handlers {
  const under = (event: MouseEvent): string | undefined => {
    const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
    return names[cellAt(layout, event.clientX - left, event.clientY - top) ?? -1];
  };
  const use = (name: string | undefined, selects: boolean): void => {
    if (name === undefined) return;
    if (!selects) go(href(["nodes", name]));
    else if (may("operate")) select([name], !selection.value.has(name));
  };
  return {
    onKeyDown(event) {
      if (event.target !== event.currentTarget || event.altKey || names.length === 0) return;
      const cell = names.indexOf(pointed.value?.name ?? "");
      const moves: Record<string, (() => number) | undefined> = {
        ArrowLeft: () => cell - 1,
        ArrowRight: () => cell + 1,
        ArrowUp: () => (cell < 0 ? 0 : cellBeside(layout, cell, -1)),
        ArrowDown: () => (cell < 0 ? 0 : cellBeside(layout, cell, 1)),
        Home: () => 0,
        End: () => Infinity,
      };
      const move = moves[event.key];
      if (move) pointed.value = { name: names[Math.max(0, Math.min(names.length - 1, move()))]!, byKey: true };
      else if (event.key === "Enter" || event.key === " ") use(names[cell], event.key === " ");
      else return;
      event.preventDefault();
    },
    onMouseMove(event) {
      const name = under(event);
      if (name !== pointed.value?.name) pointed.value = name === undefined ? undefined : { name, byKey: false };
    },
    onClick: (event) => use(under(event), event.shiftKey || event.ctrlKey || event.metaKey),
  };
}

/** The frame around the cell that is pointed at, and what it holds in words. */
export function Pointer({ picture, pointed }: { picture: Picture; pointed: Signal<Pointed> }): JSX.Element {
  const { cells, layout, scale, selected } = picture;
  const frame = useRef<HTMLDivElement>(null);
  const cell = cells.names.indexOf(pointed.value?.name ?? "");
  const changes = useSignal(0);
  useEffect(() => (cell < 0 ? undefined : onCells(() => changes.value++)), [cell]);
  useLayoutEffect(() => {
    if (pointed.value?.byKey) frame.current?.scrollIntoView({ block: "nearest" });
  }, [pointed.value]);
  const [name, mark] = [cells.names[cell] ?? "", cells.marks[cell] ?? ""];
  const text = `${scale.textOf(cells.values[cell] ?? NaN)}, ${marks[mark] ?? mark}${selected.has(name) ? ", selected" : ""}`;
  // A screen reader hears of a move, and not of each new reading.
  const spoken = useMemo(() => pointed.value?.byKey && `${name}: ${text}`, [pointed.value, selected]);
  const [left, top] = cell < 0 ? [0, 0] : cornerOf(layout, cell);
  const bounds = {
    left: `${left}px`,
    top: `${top}px`,
    width: `${layout.width - GAP}px`,
    height: `${layout.height - GAP}px`,
  };
  return (
    <>
      <span class="unseen" role="status">
        {spoken}
      </span>
      {cell >= 0 && (
        <div ref={frame} class="pointer" style={bounds} data-changes={changes.value}>
          <p class={left >= (layout.width * layout.columns) / 2 ? "leftward" : ""}>
            <strong>{name}</strong> {text}
          </p>
        </div>
      )}
    </>
  );
}
