import type { Signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { Card } from "../parts/card.tsx";
import { Table, type TableColumn } from "../parts/table.tsx";
import { Time } from "../parts/time.tsx";

interface ListCardProps<Row> {
  title: string;
  note: string;
  aside?: ComponentChildren;
  rows: readonly Row[] | undefined;
  fault: Signal<string>;
  columns: readonly TableColumn<Row>[];
  keyOf: (row: Row) => string;
  whenEmpty: string;
}

export function ListCard<Row>({ title, note, aside, fault, columns, ...table }: ListCardProps<Row>): JSX.Element {
  // On a phone each row is a block of lines, so that its buttons are in sight, and each line repeats its column's title.
  const titled = columns.map((column, index) => {
    const cell = (row: Row): JSX.Element => (
      <>
        <span class="settings-title">{column.title}</span>
        <div>{column.cell(row)}</div>
      </>
    );
    return index === 0 || column.kind === "buttons" ? column : { ...column, cell };
  });
  return (
    <Card title={title} aside={aside}>
      <p class="settings-note muted">{note}</p>
      {fault.value && (
        <p class="settings-note fault" role="alert">
          {fault.value}
        </p>
      )}
      <div class="settings-tables">
        <Table label={`List of ${title}`} columns={titled} {...table} />
      </div>
    </Card>
  );
}

export function TimeOrNever({ at }: { at: string | null }): JSX.Element {
  return at ? <Time at={at} /> : <span class="muted">never</span>;
}
