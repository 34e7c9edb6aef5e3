import type { ComponentChildren, JSX } from "preact";

export interface TableColumn<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** `number` aligns right. `buttons` does too, and shows its title to screen readers only. */
  kind?: "number" | "buttons";
}

interface TableProps<Row> {
  label: string;
  columns: readonly TableColumn<Row>[];
  /** `undefined` while they load. */
  rows: readonly Row[] | undefined;
  /** Also each row's `data-key`. */
  keyOf: (row: Row) => string;
  whenEmpty: string;
}

/** A plain table for up to a few hundred rows. On a narrow screen it scrolls sideways, also by keyboard. */
export function Table<Row>({ label, columns, rows, keyOf, whenEmpty }: TableProps<Row>): JSX.Element {
  if (!rows?.length) return <p class="empty">{rows ? whenEmpty : "Loading…"}</p>;
  return (
    <div class="table" role="group" aria-label={label} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} class={kind && "end"}>
                <span class={kind === "buttons" ? "unseen" : ""}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} data-key={keyOf(row)}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} class={kind && "end"}>
                  {kind === "buttons" ? <div class="buttons end">{cell(row)}</div> : cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
