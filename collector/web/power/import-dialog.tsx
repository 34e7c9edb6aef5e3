import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { ImportJson } from "../../timetable/editing/json.ts";
import { api, faultOf } from "../api.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Fault } from "../parts/fault.tsx";
import { Field, SelectField } from "../parts/field.tsx";
import { Table } from "../parts/table.tsx";
import { toast } from "../parts/toast.tsx";
import type { Context } from "./class-dialog.tsx";
import { formatSpan } from "./local-time.ts";

const MOST_BYTES = 8 * 1024 * 1024;

const classes = (count: number): string => `${count} ${count === 1 ? "class" : "classes"}`;

/** The bytes go as they are, since the collector knows their encodings. */
function base64Of(file: File): Promise<string> {
  if (file.size > MOST_BYTES)
    return Promise.reject(new Error(`${file.name} is over the limit of 8 MiB; export fewer rooms or terms.`));
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve((reader.result as string).split("base64,")[1] ?? ""));
    reader.addEventListener("error", () => reject(reader.error!));
    reader.readAsDataURL(file);
  });
}

function Found({ added, known, dropped, replaces, classes: rows }: ImportJson): JSX.Element {
  return (
    <>
      <p role="status">
        <strong>{classes(added)}</strong> to add.{known > 0 && ` The calendar has ${known} more already.`}
        {replaces &&
          ` This replaces the import of the same name${dropped > 0 ? `, and drops ${classes(dropped)} of it` : ""}.`}
        {added + known > rows.length && ` These are the first ${rows.length}:`}
      </p>
      <div class="card power-found">
        <Table
          label="Classes in the file"
          rows={rows}
          keyOf={(row) => String(rows.indexOf(row))}
          whenEmpty="Every class in the file is cancelled."
          columns={[
            {
              title: "Title",
              cell: (row) => (
                <>
                  {row.title} {row.known && <span class="pill">already there</span>}
                </>
              ),
            },
            {
              title: "Next held",
              cell: ({ next }) =>
                next ? formatSpan(next.start, next.end) : <span class="pill warn">never again</span>,
            },
            { title: "Repeats", cell: ({ repeats }) => (repeats ? "yes" : "no") },
            { title: "Room", cell: ({ room }) => room },
            { title: "Seats", kind: "number", cell: ({ seats }) => seats ?? "all" },
          ]}
        />
      </div>
    </>
  );
}

export function ImportDialog({ pool, timeZone, changed, close }: Context): JSX.Element {
  const file = useSignal<File | undefined>(undefined);
  const [room, rooms, fault] = [useSignal("pool"), useSignal<string[]>([]), useSignal("")];
  const preview = useSignal<{ body: object; found: ImportJson } | undefined>(undefined);
  useEffect(() => {
    const [chosen, stop] = [file.value, new AbortController()];
    [preview.value, fault.value] = [undefined, ""];
    const look = async ({ name }: File): Promise<void> => {
      const only = room.value === "pool" ? undefined : room.value === "all" ? [] : [room.value.slice(1)];
      const body = { pool, name, base64: await base64Of(chosen!), rooms: only };
      const found = await api<ImportJson>("/classes/import", { body: { ...body, dryRun: true }, signal: stop.signal });
      [preview.value, rooms.value] = [{ body, found }, found.rooms];
    };
    if (chosen) look(chosen).catch((error: unknown) => !stop.signal.aborted && (fault.value = faultOf(error)));
    return () => stop.abort();
  }, [file.value, room.value]);
  const submit = async (): Promise<void> => {
    const { added } = await api<ImportJson>("/classes/import", { body: preview.value!.body });
    toast(`Imported ${classes(added)}.`);
    await changed();
  };
  const choices = {
    pool: "The pool's",
    all: "Every room",
    ...Object.fromEntries(rooms.value.map((each) => [`=${each}`, each])),
  };
  const hint = `CSV or iCalendar. Times that name no zone are in ${timeZone}.`;
  return (
    <Dialog
      wide
      title={`Import classes into ${pool}`}
      submit="Import"
      disabled={!preview.value}
      onSubmit={submit}
      onClose={close}
    >
      <div class="fields">
        <Field label="File" hint={hint}>
          {(wiring) => (
            <input
              {...wiring}
              type="file"
              accept=".csv,.tsv,.txt,.ics,.ical"
              onChange={(event) => (file.value = event.currentTarget.files?.[0])}
            />
          )}
        </Field>
        <SelectField<string> label="Rooms" value={room} options={choices} />
      </div>
      <Fault text={fault.value} />
      {preview.value ? <Found {...preview.value.found} /> : file.value && !fault.value && <p class="muted">Reading…</p>}
    </Dialog>
  );
}
