import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { FleetRow } from "../../api/live/protocol.ts";
import { toastError } from "../parts/toast.tsx";
import { hrefWith, param } from "../route.ts";
import { may } from "../session.ts";
import { useList } from "../subscriptions.ts";
import { currentFacts, factColumn, nodeColumns, type Column } from "./columns.tsx";
import { currentFilter, currentGroup } from "./filter.ts";
import { GroupHeading, useDomains } from "./group-heading.tsx";
import { Places } from "./places.ts";
import { clearSelection, select, selection, selectMatches } from "./selection.tsx";
import { useViewport } from "./viewport.ts";

/** Rows beyond each edge of the screen that are drawn, and that are asked for. */
const DRAWN_BEYOND = 6;
const KEPT_BEYOND = 50;
/** The window moves by this many rows, so that slow scrolling seldom needs a new subscription. */
const STRIDE = 25;
/** Below this width a row has two lines, as in the style sheet. */
const narrow = matchMedia("(width < 1120px)");

interface RowProps {
  row: FleetRow;
  place: number;
  columns: readonly Column[];
  isSelected: boolean;
  onPick: ((name: string, isSelected: boolean, isRange: boolean) => void) | undefined;
}

function Row({ row, place, columns, isSelected, onPick }: RowProps): JSX.Element {
  return useMemo(
    () => (
      <div
        role="row"
        class={isSelected ? "picked" : ""}
        aria-rowindex={place + 2}
        data-node={row.name}
        data-state={row.state}
        data-role={row.role}
        style={{ "--place": place }}
      >
        {onPick && (
          <div role="cell" class="pick">
            <label>
              <input
                type="checkbox"
                aria-label={`Select ${row.name}`}
                checked={isSelected}
                onClick={(event) => onPick(row.name, !isSelected, event.shiftKey)}
              />
            </label>
          </div>
        )}
        {columns.map((column) => (
          <div key={column.id} role="cell" class={column.kind}>
            {column.cell(row)}
          </div>
        ))}
      </div>
    ),
    [row, place, columns, isSelected, onPick],
  );
}

function Heading({ column, sort, descending }: { column: Column; sort: string; descending: boolean }): JSX.Element {
  const isSorted = column.id === sort;
  const nextDescending = isSorted ? !descending : !nodeColumns.includes(column);
  return (
    <div
      role="columnheader"
      class={column.kind}
      aria-sort={isSorted ? (descending ? "descending" : "ascending") : undefined}
    >
      <a href={hrefWith({ sort: column.id, order: nextDescending ? "down" : "" })} title={column.title}>
        {column.title}
      </a>
    </div>
  );
}

function PickAll({ total }: { total: number }): JSX.Element {
  const isAny = selection.value.size > 0;
  const toggle = (box: HTMLInputElement): void => {
    if (isAny) return clearSelection();
    // The box is ticked once the names are in.
    box.checked = false;
    selectMatches().catch(toastError);
  };
  return (
    <div role="columnheader" class="pick">
      <label>
        <span class="unseen">{isAny ? "Clear the selection" : "Select all that match"}</span>
        <input
          type="checkbox"
          checked={isAny}
          indeterminate={isAny && selection.value.size < total}
          onChange={({ currentTarget }) => toggle(currentTarget)}
        />
      </label>
    </div>
  );
}

/** With Shift, a click reaches back to the row that was clicked before. */
function usePicking(rows: readonly FleetRow[] | undefined): RowProps["onPick"] {
  const state = useRef({ rows, last: "" }).current;
  state.rows = rows;
  const onPick = useRef<RowProps["onPick"]>((name, isSelected, isRange) => {
    const names = state.rows!.map((row) => row.name);
    const [from, to] = [names.indexOf(state.last), names.indexOf(name)];
    select(isRange && from >= 0 ? names.slice(Math.min(from, to), Math.max(from, to) + 1) : [name], isSelected);
    state.last = name;
  }).current;
  return may("operate") ? onPick : undefined;
}

/** Only the rows on the screen are drawn, and the collector sends only those near it. */
export function FleetTable(): JSX.Element {
  const body = useRef<HTMLDivElement>(null);
  const rowHeight = narrow.matches ? 60 : 40;
  const viewport = useViewport(body, rowHeight);
  const first = Math.max(0, viewport.top / rowHeight);
  const fitting = Math.min(500, Math.ceil(viewport.height / rowHeight));

  const facts = currentFacts();
  const columns = useMemo(() => [...nodeColumns, ...facts.map(factColumn)], [facts.join()]);
  const sort = columns.find(({ id }) => id === param("sort"))?.id ?? "attention";
  const descending = param("order") === "down";
  const group = currentGroup();
  const domains = useDomains(group === "domain");
  const known = useRef(new Places([]));
  const offset = Math.max(0, Math.floor((first - known.current.headingsBefore(first)) / STRIDE) * STRIDE - KEPT_BEYOND);
  const limit = fitting + STRIDE + 2 * KEPT_BEYOND;
  const list = useList("fleet", { ...currentFilter(), group, sort, descending, facts, offset, limit }, true);
  const groups = list?.groups ?? [];
  const places = (known.current = useMemo(() => new Places(groups), [list?.groups]));
  const onPick = usePicking(list?.rows);

  const [from, to] = [first - DRAWN_BEYOND, first + fitting + DRAWN_BEYOND];
  const drawn: [place: number, element: JSX.Element][] = [];
  list?.rows.forEach((row, index) => {
    const place = places.ofItem(list.offset + index);
    if (place < from || place >= to) return;
    drawn.push([
      place,
      <Row key={row.id} {...{ row, place, columns, onPick }} isSelected={selection.value.has(row.name)} />,
    ]);
  });
  for (let at = places.headingsBefore(from); at < places.headingsBefore(to); at++) {
    const place = places.ofHeading(at);
    drawn.push([
      place,
      <div
        key={`group ${at}`}
        role="row"
        class="group"
        aria-rowindex={place + 2}
        data-group={groups[at]!.name}
        style={{ "--place": place }}
      >
        <div role="rowheader" class="group-heading">
          <GroupHeading group={groups[at]!} by={group ?? ""} domains={domains} />
        </div>
      </div>,
    ]);
  }
  // Columns only widen, so that they hold still while scrolling.
  const widths = useRef({ name: 0, domain: 0 }).current;
  for (const { name, domain } of list?.rows ?? []) {
    widths.name = Math.max(widths.name, name.length);
    widths.domain = Math.max(widths.domain, domain.length);
  }
  const length = (list?.total ?? 0) + groups.length;

  return (
    <div class="card" style={{ "--name": widths.name, "--domain": widths.domain, "--row": `${rowHeight}px` }}>
      <div class="fleet" role="table" aria-label="Nodes" aria-rowcount={length + 1} data-facts={facts.length}>
        <div role="row" class="headings" aria-rowindex={1}>
          {onPick && <PickAll total={list?.total ?? 0} />}
          {columns.map((column) => (
            <Heading key={column.id} column={column} sort={sort} descending={descending} />
          ))}
        </div>
        <div role="rowgroup" ref={body} style={{ height: `${length * rowHeight}px` }}>
          {drawn.sort((a, b) => a[0] - b[0]).map(([, element]) => element)}
        </div>
      </div>
      {list?.total === 0 && <p class="blank">No node matches.</p>}
    </div>
  );
}
