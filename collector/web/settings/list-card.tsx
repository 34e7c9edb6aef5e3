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

export function ListCard<Row>({ title, note, aside, fault, ...table }: ListCardProps<Row>): JSX.Element {
  return (
    <Card title={title} aside={aside}>
      <p class="settings-note muted">{note}</p>
      {fault.value && (
        <p class="settings-note fault" role="alert">
          {fault.value}
        </p>
      )}
      <div class="settings-tables">
        <Table label={`List of ${title}`} {...table} />
      </div>
    </Card>
  );
}

export function TimeOrNever({ at }: { at: string | null }): JSX.Element {
  return at ? <Time at={at} /> : <span class="muted">never</span>;
}
