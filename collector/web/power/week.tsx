import type { JSX } from "preact";
import type { CalendarJson, SessionJson } from "../../timetable/editing/json.ts";
import { counted } from "../format.ts";
import { blocksOn, type Block } from "./day-layout.ts";
import { clockAt, clockOf, dateOf, formatDay, formatSpan, minutesAfter } from "./local-time.ts";

const HEIGHT = 560;
const LEAST_HOUR = 28;
const LEAST_BLOCK = 24;
/** With more classes side by side than this, the week is a list for each day. */
const MOST_LANES = 4;
const MOST_A_DAY = 100;

interface Props {
  calendar: CalendarJson;
  onOpen: (session: SessionJson) => void;
  /** Absent for those who may only look. */
  onAdd: ((date: string, minutes: number) => void) | undefined;
}

export const seatsOf = ({ seats }: { seats: number | null }): string =>
  seats === null ? "every node" : counted(seats, "seat");

function ClassButton({ session, onOpen }: { session: SessionJson; onOpen: Props["onOpen"] }): JSX.Element {
  const { title, localStart, localEnd, room, source, changed } = session;
  const tags = [
    seatsOf(session),
    room,
    changed ? "changed" : { entered: "entered", import: "imported" }[source as string],
  ].filter(Boolean);
  const said = `${title || "Class"}, ${formatSpan(localStart, localEnd)}, ${tags.join(", ")}`;
  return (
    <button type="button" class={`power-class ${source}`} title={said} onClick={() => onOpen(session)}>
      <strong>{title || "Class"}</strong>
      <span class="unseen">{formatDay(localStart)}</span>
      <span>
        {clockOf(localStart)}–{clockOf(localEnd)}
      </span>
      <span>{tags.join(" · ")}</span>
    </button>
  );
}

export function Week({ calendar, onOpen, onAdd }: Props): JSX.Element {
  const { days, classes, now } = calendar;
  const exact = days.flatMap(({ date }) => blocksOn(date, classes, 1));
  const first = Math.floor(Math.min(8 * 60, ...exact.map(({ from }) => from)) / 60);
  const last = Math.min(24, Math.ceil(Math.max(18 * 60, ...exact.map(({ from, to }) => Math.max(to, from + 60))) / 60));
  const hour = Math.max(LEAST_HOUR, Math.floor(HEIGHT / (last - first)));
  const blocks = days.map(({ date }) => blocksOn(date, classes, (60 * LEAST_BLOCK) / hour));
  const isList = blocks.flat().some(({ lanes }) => lanes > MOST_LANES);
  const down = (minutes: number): string => `${(minutes / 60 - first) * hour}px`;
  const place = ({ from, to, lane, lanes }: Block): Record<string, string> => ({
    "--from": down(from),
    "--length": `${((to - from) / 60) * hour}px`,
    "--lane": String(lane),
    "--lanes": String(lanes),
  });
  // A day with classes side by side gets more of the width.
  const widths = blocks.map((day) => `minmax(0, ${0.4 + 0.6 * Math.max(1, ...day.map(({ lanes }) => lanes))}fr)`);
  const minutesNow = minutesAfter(dateOf(now), now);
  return (
    <div
      class={`power-week ${isList ? "" : "timed"}`}
      style={{ "--hour": `${hour}px`, "--hours": String(last - first), "--days": widths.join(" ") }}
    >
      <div class="power-hours" aria-hidden="true">
        {Array.from({ length: last - first }, (_, index) => (
          <span key={index}>{clockAt((first + index) * 60)}</span>
        ))}
      </div>
      {days.map(({ date, closed }, day) => (
        <div
          key={date}
          class={`power-day ${closed ? "closed" : ""}`}
          role="group"
          aria-label={formatDay(date)}
          data-date={date}
        >
          <header>
            <h3 aria-current={date === dateOf(now) && "date"}>{formatDay(date).replace(/ \S+$/, "")}</h3>
            {closed && <small title="Repeating classes are not held on a holiday or out of term">closed</small>}
            {onAdd && (
              <button
                type="button"
                class="plain"
                aria-label={`Add a class on ${formatDay(date)}`}
                onClick={() => onAdd(date, 9 * 60)}
              >
                +
              </button>
            )}
          </header>
          <div
            class="power-slots"
            onClick={({ target, currentTarget, offsetY }) => {
              if (target === currentTarget) onAdd?.(date, first * 60 + 30 * Math.floor((2 * offsetY) / hour));
            }}
          >
            {blocks[day]!.slice(0, MOST_A_DAY).map((block) => (
              <div key={block.session.id ?? block.session.start} class="power-block" style={place(block)}>
                <ClassButton session={block.session} onOpen={onOpen} />
              </div>
            ))}
            {blocks[day]!.length > MOST_A_DAY && <small>and {blocks[day]!.length - MOST_A_DAY} more</small>}
            {date === dateOf(now) && minutesNow >= first * 60 && minutesNow <= last * 60 && (
              <span class="power-now" style={{ top: down(minutesNow) }} />
            )}
          </div>
        </div>
      ))}
    </div>
  );
}
