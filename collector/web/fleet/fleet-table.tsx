import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { NodeState } from "../../../shared/node.ts";
import type { FleetRow } from "../../api/live/protocol.ts";
import { hrefWith, route } from "../route.ts";
import { useList } from "../subscriptions.ts";
import { columns, type Column } from "./columns.tsx";

/** Rows beyond each edge of the screen that are drawn, and that are asked for. */
const DRAWN_BEYOND = 8;
const KEPT_BEYOND = 50;
/** The window moves by this many rows, so that slow scrolling seldom needs a new subscription. */
const STRIDE = 25;

const facts = columns.flatMap(({ fact }) => fact ?? []);

function Row({ row, place }: { row: FleetRow; place: number }): JSX.Element {
  const cells = useMemo(
    () =>
      columns.map((column) => (
        <div key={column.id} role="cell" class={column.id}>
          {column.cell(row)}
        </div>
      )),
    [row],
  );
  return (
    <div
      role="row"
      aria-rowindex={place + 2}
      data-node={row.name}
      data-state={row.state}
      data-role={row.role}
      style={{ "--place": place }}
    >
      {cells}
    </div>
  );
}

function Heading({ column, sorted, descending }: { column: Column; sorted: Column; descending: boolean }): JSX.Element {
  const isSorted = column === sorted;
  const nextDescending = isSorted ? !descending : column.fact !== undefined;
  return (
    <div
      role="columnheader"
      class={column.id}
      aria-sort={isSorted ? (descending ? "descending" : "ascending") : undefined}
    >
      <a href={hrefWith({ sort: column.id, order: nextDescending ? "down" : "" })}>{column.title}</a>
    </div>
  );
}

/** Only the rows on the screen are drawn, and the collector sends only those near it. */
export function FleetTable({ search, state }: { search: string; state: NodeState | undefined }): JSX.Element {
  const body = useRef<HTMLDivElement>(null);
  const first = useSignal(0);
  const fitting = useSignal(25);
  useLayoutEffect(() => {
    const measure = (): void => {
      const rowHeight = Number.parseFloat(getComputedStyle(body.current!).getPropertyValue("--row"));
      first.value = Math.max(0, Math.floor(-body.current!.getBoundingClientRect().top / rowHeight));
      fitting.value = Math.min(500, Math.ceil(innerHeight / rowHeight));
    };
    const stop = new AbortController();
    for (const event of ["scroll", "resize"]) addEventListener(event, measure, { signal: stop.signal, passive: true });
    measure();
    return () => stop.abort();
  }, []);

  const { params } = route.value;
  const sorted = columns.find(({ id }) => id === params.get("sort")) ?? columns.find(({ id }) => id === "state")!;
  const descending = params.get("order") === "down";
  const offset = Math.max(0, Math.floor(first.value / STRIDE) * STRIDE - KEPT_BEYOND);
  const limit = fitting.value + STRIDE + 2 * KEPT_BEYOND;
  const sort = sorted.sort ?? sorted.fact;
  const list = useList("fleet", { search, state, sort, descending, facts, offset, limit }, true);
  const drawn = list?.rows
    .map((row, index) => ({ row, place: list.offset + index }))
    .filter(({ place }) => place >= first.value - DRAWN_BEYOND && place < first.value + fitting.value + DRAWN_BEYOND);
  // Columns only widen, so that they hold still while scrolling.
  const widths = useRef({ name: 0, domain: 0 }).current;
  for (const { name, domain } of list?.rows ?? []) {
    widths.name = Math.max(widths.name, name.length);
    widths.domain = Math.max(widths.domain, domain.length);
  }

  return (
    <div class="card" style={{ "--name": widths.name, "--domain": widths.domain }}>
      <div class="fleet" role="table" aria-label="Nodes" aria-rowcount={(list?.total ?? 0) + 1}>
        <div role="row" class="headings">
          {columns.map((column) => (
            <Heading key={column.id} column={column} sorted={sorted} descending={descending} />
          ))}
        </div>
        <div role="rowgroup" ref={body} style={{ "--rows": list?.total ?? 0 }}>
          {drawn?.map(({ row, place }) => (
            <Row key={row.id} row={row} place={place} />
          ))}
        </div>
      </div>
      {list?.total === 0 && <p class="empty">No node matches.</p>}
    </div>
  );
}
