import { signal, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import type { WorkersJson } from "../../queue/json.ts";
import type { ClassForm } from "../../timetable/editing/class-form.ts";
import { useAsked } from "../asked.ts";
import { SelectField, TextField } from "../parts/field.tsx";
import { DAY_NAMES, weekdayOf, type DayName } from "./local-time.ts";

type Typed =
  | "title"
  | "room"
  | "seats"
  | "worker"
  | "image"
  | "date"
  | "start"
  | "end"
  | "extraDays"
  | "until"
  | "every";

/** A class as it stands in the dialog. `every` is 0 for one that is held once. */
export type Inputs = Record<Typed, Signal<string>> & { days: Signal<DayName[]> };

export function inputsOf({ days, everyWeeks, ...plain }: ClassForm): Inputs {
  const texts = Object.entries({ ...plain, every: days.length > 0 ? everyWeeks : 0 });
  return {
    ...(Object.fromEntries(texts.map(([key, value]) => [key, signal(String(value ?? ""))])) as Record<
      Typed,
      Signal<string>
    >),
    days: signal(days),
  };
}

/** Until days are picked, a class repeats on the weekday of its date. */
function daysOf({ days, date }: Inputs): DayName[] {
  const all = Object.keys(DAY_NAMES) as DayName[];
  return all.filter((day, index) =>
    days.value.length > 0 ? days.value.includes(day) : index === weekdayOf(date.value),
  );
}

export function formOf(inputs: Inputs): ClassForm {
  const { title, room, seats, date, start, end, extraDays, until, every } = inputs;
  const repeats = every.value !== "0";
  return {
    title: title.value,
    room: room.value,
    seats: seats.value === "" ? null : Number(seats.value),
    worker: inputs.worker.value,
    image: inputs.image.value,
    date: date.value,
    start: start.value,
    end: end.value,
    extraDays: Number(extraDays.value),
    days: repeats ? daysOf(inputs) : [],
    everyWeeks: Number(every.value) || 1,
    until: (repeats && until.value) || null,
  };
}

interface Props {
  inputs: Inputs;
  /** What can be set of when it is held: only its hours, its date too, or also how it repeats. */
  depth: "hours" | "date" | "repeats";
  pool: string;
  poolSeats: number;
}

export function ClassFields({ inputs, depth, pool, poolSeats }: Props): JSX.Element {
  const { title, room, seats, date, start, end, extraDays, until, every, days } = inputs;
  const { worker, image } = inputs;
  const [workers] = useAsked<WorkersJson>("/workers", true, 60_000);
  const types = workers.value?.types.filter((type) => type.pool === pool).map(({ name }) => name) ?? [];
  const desktops = {
    ...Object.fromEntries(["", ...types, worker.value].map((name) => [name, `One ${name} a seat`])),
    "": "None",
  };
  const repeats = depth === "repeats" && every.value !== "0";
  const rhythms = {
    [every.value]: `Every ${every.value} weeks`,
    0: "Does not repeat",
    1: "Every week",
    2: "Every 2 weeks",
  };
  const chosen = daysOf(inputs);
  const toggle = (day: DayName): void => {
    days.value = chosen.includes(day) ? chosen.filter((each) => each !== day) : [...chosen, day];
  };
  const seatsHint = Number(seats.value) > poolSeats ? `The pool has only ${poolSeats}` : `Blank is all ${poolSeats}`;
  return (
    <>
      <TextField label="Title" value={title} maxLength={200} />
      <div class="fields">
        {depth !== "hours" && <TextField label={repeats ? "From" : "Date"} type="date" value={date} required />}
        <TextField label="Start" type="time" value={start} required />
        <TextField
          label="End"
          type="time"
          value={end}
          required
          hint={end.value && end.value <= start.value && "On the next day"}
        />
      </div>
      <div class="fields">
        <TextField label="Seats" type="number" min={0} value={seats} hint={seatsHint} />
        <TextField label="Room" value={room} maxLength={200} />
        {extraDays.value !== "0" && <TextField label="Further days" type="number" min={0} value={extraDays} />}
      </div>
      {(types.length > 0 || worker.value) && (
        <div class="fields">
          <SelectField label="Desktops" value={worker} options={desktops} />
          {worker.value && <TextField label="Image" value={image} maxLength={200} />}
        </div>
      )}
      {depth === "repeats" && (
        <div class="fields">
          <SelectField label="Repeats" value={every} options={rhythms} />
          {repeats && <TextField label="Until" type="date" min={date.value} value={until} hint="Blank has no end" />}
        </div>
      )}
      {repeats && (
        <fieldset class="power-choices">
          <legend>On these days, except on holidays and out of term</legend>
          {(Object.keys(DAY_NAMES) as DayName[]).map((day) => (
            <label key={day} class="check">
              <input type="checkbox" checked={chosen.includes(day)} onChange={() => toggle(day)} />
              {DAY_NAMES[day]}
            </label>
          ))}
        </fieldset>
      )}
    </>
  );
}
