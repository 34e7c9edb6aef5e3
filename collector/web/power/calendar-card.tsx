import type { JSX } from "preact";
import type { CalendarJson } from "../../timetable/editing/json.ts";
import { Button } from "../parts/button.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { hrefWith } from "../route.ts";
import { may } from "../session.ts";
import { NewClass, OpenClass, type Context } from "./class-dialog.tsx";
import { ImportDialog } from "./import-dialog.tsx";
import { addDays, dateOf, formatWeek, mondayOf } from "./local-time.ts";
import { Week } from "./week.tsx";

interface Props {
  calendar: CalendarJson;
  poolSeats: number;
  changed: () => unknown;
}

export function CalendarCard({ calendar, poolSeats, changed }: Props): JSX.Element {
  const { pool, timeZone, days, now, faults, complete, leftOut, timetable } = calendar;
  const monday = days[0]!.date;
  const isThisWeek = monday === mondayOf(dateOf(now));
  const open = (draw: (context: Context) => JSX.Element): void =>
    openDialog((close) => draw({ pool, poolSeats, timeZone, changed, close }));
  const add = (date: string, minutes: number): void =>
    open((context) => <NewClass {...context} date={date} minutes={minutes} />);
  return (
    <section class="card power-calendar" aria-label="Calendar">
      <header>
        <div class="buttons">
          <nav class="segments" aria-label="Weeks">
            <a href={hrefWith({ week: addDays(monday, -7) })} aria-label="The week before">
              ‹
            </a>
            <a href={hrefWith({ week: "" })} aria-current={isThisWeek}>
              This week
            </a>
            <a href={hrefWith({ week: addDays(monday, 7) })} aria-label="The week after">
              ›
            </a>
          </nav>
          <h2 aria-live="polite">{formatWeek(monday)}</h2>
        </div>
        {may("timetables") && (
          <div class="buttons">
            <Button onClick={() => open((context) => <ImportDialog {...context} />)}>Import</Button>
            <Button kind="primary" onClick={() => add(isThisWeek ? dateOf(now) : monday, 9 * 60)}>
              New class
            </Button>
          </div>
        )}
      </header>
      {(faults.length > 0 || !complete || leftOut > 0) && (
        <div class="padded fault">
          {faults.map((fault) => (
            <p key={fault}>{fault}</p>
          ))}
          {!complete && (
            <p>Until its timetable has been read, the pool switches nothing off and wakes nothing for a class.</p>
          )}
          {leftOut > 0 && <p>The last {leftOut} classes of this week are not drawn. They count all the same.</p>}
        </div>
      )}
      <Week
        calendar={calendar}
        onAdd={may("timetables") ? add : undefined}
        onOpen={(session) => open((context) => <OpenClass {...context} session={session} />)}
      />
      <p class="power-foot muted">
        Times are in {timeZone}.{" "}
        {timetable && (
          <>
            The timetable is <code>{timetable}</code>, which is never written to.
          </>
        )}
      </p>
    </section>
  );
}
