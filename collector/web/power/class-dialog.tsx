import { useSignal, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { BLANK } from "../../timetable/editing/blank-class.ts";
import type { ClassForm } from "../../timetable/editing/class-form.ts";
import type { SessionJson } from "../../timetable/editing/json.ts";
import { api } from "../api.ts";
import { collectorTime } from "../connection.ts";
import { Button } from "../parts/button.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { toast } from "../parts/toast.tsx";
import { may } from "../session.ts";
import { ClassFields, formOf, inputsOf } from "./class-fields.tsx";
import { DAY_MINUTES } from "./day-layout.ts";
import { clockAt, clockOf, dateOf, formatDay, formatSpan, minutesAfter } from "./local-time.ts";
import { seatsOf } from "./week.tsx";

/** What every dialog of the calendar needs. */
export interface Context {
  pool: string;
  poolSeats: number;
  timeZone: string;
  changed: () => unknown;
  close: () => void;
}

export function NewClass({
  pool,
  poolSeats,
  timeZone,
  changed,
  close,
  date,
  minutes,
}: Context & { date: string; minutes: number }): JSX.Element {
  const inputs = useMemo(() => inputsOf({ ...BLANK, date, start: clockAt(minutes), end: clockAt(minutes + 90) }), []);
  const add = async (): Promise<void> => {
    await api("/classes", { body: { pool, class: formOf(inputs) } });
    toast(`${inputs.title.value || "The class"} is added.`);
    await changed();
  };
  return (
    <Dialog title={`New class in ${pool}`} submit="Add" onSubmit={add} onClose={close}>
      <ClassFields inputs={inputs} depth="repeats" pool={pool} poolSeats={poolSeats} />
      <small>Times are in {timeZone}.</small>
    </Dialog>
  );
}

function sessionForm({ title, room, seats, worker, image, localStart, localEnd }: SessionJson): ClassForm {
  const date = dateOf(localStart);
  const extraDays = Math.max(
    0,
    Math.ceil((minutesAfter(date, localEnd) - minutesAfter(date, localStart)) / DAY_MINUTES) - 1,
  );
  return {
    ...BLANK,
    title,
    room,
    seats,
    worker,
    image,
    date,
    start: clockOf(localStart),
    end: clockOf(localEnd),
    extraDays,
  };
}

function Scope({ session, series }: { session: SessionJson; series: Signal<boolean> }): JSX.Element {
  return (
    <fieldset class="power-choices">
      <legend class="unseen">Applies to</legend>
      {[false, true].map((whole) => (
        <label key={whole} class="check">
          <input type="radio" name="scope" checked={series.value === whole} onChange={() => (series.value = whole)} />
          {whole ? "The whole series" : `Only ${formatDay(session.localStart)}`}
        </label>
      ))}
    </fieldset>
  );
}

function sourceOf({ source, importName }: SessionJson): string {
  if (source === "patch") return "A patch window, which is set in the collector's config.";
  if (source === "entered") return "";
  return `From ${importName ?? "the pool's timetable"}. A change is kept beside that file, and can be undone.`;
}

export function OpenClass({
  session,
  pool,
  poolSeats,
  timeZone,
  changed,
  close,
}: Context & { session: SessionJson }): JSX.Element {
  const [series, isDeleting] = [useSignal(false), useSignal(false)];
  const name = session.title || "the class";
  const isWhole = series.value || !session.repeats;
  const one = useMemo(
    () => inputsOf(session.repeats ? sessionForm(session) : (session.series ?? sessionForm(session))),
    [],
  );
  // What has been typed stays when the scope changes.
  const all = useMemo(() => {
    const { date, days, every, until } = session.series ? inputsOf(session.series) : one;
    return session.repeats ? { ...one, date, days, every, until } : one;
  }, []);
  const [wasOne, wasAll] = useMemo(() => [formOf(one), formOf(all)], []);
  const route = `/classes/${session.id}`;

  const save = async (): Promise<void> => {
    const [was, now] = isWhole ? [wasAll, formOf(all)] : [wasOne, formOf(one)];
    const differs = (key: keyof ClassForm): boolean =>
      String(was[key]) !== String(now[key]) && (key !== "date" || !series.value || !!session.series);
    const fields = Object.entries(now).filter(([key]) => differs(key as keyof ClassForm));
    if (fields.length === 0) return;
    await api(route, { method: "PUT", body: { pool, series: series.value, class: Object.fromEntries(fields) } });
    toast(`${now.title || "The class"} is changed.`);
    await changed();
  };
  const remove = async (): Promise<void> => {
    await api(route, { method: "DELETE", query: { pool, series: series.value } });
    toast(`${session.title || "The class"} is deleted.`);
    await changed();
  };

  const when = (
    <p>
      {formatSpan(session.localStart, session.localEnd)}, {[seatsOf(session), session.room].filter(Boolean).join(", ")}
    </p>
  );
  if (session.id === null || !may("timetables")) {
    return (
      <Dialog title={session.title || "Class"} onClose={close}>
        {when}
        <small>
          Times are in {timeZone}. {session.id === null && sourceOf(session)}
        </small>
      </Dialog>
    );
  }
  if (isDeleting.value) {
    const isRunning = Date.parse(session.start) <= collectorTime() && collectorTime() < Date.parse(session.end);
    return (
      <Dialog key="delete" danger title={`Delete ${name}?`} submit="Delete" onSubmit={remove} onClose={close}>
        {session.repeats && <Scope session={session} series={series} />}
        {when}
        <p>
          {isRunning
            ? "It is running now. Its nodes are switched off once they are idle and nobody uses them."
            : "No node will be woken for it."}
          {isWhole && session.series && " This cannot be undone."}
        </p>
      </Dialog>
    );
  }
  const depth = isWhole && session.series ? "repeats" : series.value ? "hours" : "date";
  return (
    <Dialog title={`Change ${name}`} submit="Save" onSubmit={save} onClose={close}>
      {session.repeats && <Scope session={session} series={series} />}
      <ClassFields inputs={isWhole ? all : one} depth={depth} pool={pool} poolSeats={poolSeats} />
      <small>
        Times are in {timeZone}. {sourceOf(session)}
      </small>
      <div class="power-delete">
        <Button onClick={() => (isDeleting.value = true)}>Delete…</Button>
      </div>
    </Dialog>
  );
}
