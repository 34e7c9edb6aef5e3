import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { formatDuration, parseDuration } from "../../../shared/duration.ts";
import { collectorTime, now } from "../connection.ts";
import { formatTime } from "../format.ts";
import { Button } from "../parts/button.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { TextField } from "../parts/field.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { go, hrefWith } from "../route.ts";
import { moved, paramsFor, USUAL_RANGE, type Range } from "./range.ts";

const presets = [USUAL_RANGE, "1h", "6h", "24h", "7d", "30d"];

export function move(range: Range, factor: number, shift?: number): void {
  go(hrefWith(moved(range, collectorTime(), factor, shift)));
}

export function zoomTo(from: number, to: number): void {
  go(hrefWith(paramsFor(from, to, collectorTime())));
}

/** As a field for a date and time writes it, in the browser's zone. */
function localText(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function RangeDialog({ range, close }: { range: Range; close: () => void }): JSX.Element {
  const end = range.end ?? collectorTime();
  const [from, to] = [useSignal(localText(end - range.spanMs)), useSignal(localText(end + 59_999))];
  const show = (): void => {
    const [first, last] = [new Date(from.value).getTime(), new Date(to.value).getTime()];
    if (!(first < last)) throw new Error("The start must be before the end.");
    if (first >= collectorTime()) throw new Error("The start is in the future.");
    go(hrefWith(paramsFor(first, last, Infinity)));
  };
  return (
    <Dialog title="Choose a time" submit="Show" onSubmit={show} onClose={close}>
      <TextField label="From" type="datetime-local" min="2002-01-01T00:00" value={from} required />
      <TextField label="To" type="datetime-local" max="2200-01-01T00:00" value={to} required />
    </Dialog>
  );
}

export function RangeBar({ range, children }: { range: Range; children: JSX.Element }): JSX.Element {
  const { spanMs, end } = range;
  const tabs = presets.map((title) => ({
    title,
    href: hrefWith({ range: title === USUAL_RANGE ? "" : title, from: "", to: "" }),
    current: end === undefined && parseDuration(title) === spanMs,
  }));
  const today = now.peek();
  return (
    <div class="toolbar range-bar">
      <Tabs label="Time range" tabs={tabs} />
      <Button title="Choose a time" onClick={() => openDialog((close) => <RangeDialog range={range} close={close} />)}>
        {end === undefined
          ? `Last ${formatDuration(spanMs)}`
          : `${formatTime(end - spanMs, today)} to ${formatTime(end, end - spanMs)}`}
      </Button>
      <span class="joined">
        <Button label="Earlier" title="Earlier" onClick={() => move(range, 1, -0.5)}>
          ←
        </Button>
        <Button label="Zoom out" title="Zoom out" onClick={() => move(range, 2)}>
          −
        </Button>
        <Button label="Zoom in" title="Zoom in, or drag across a chart" onClick={() => move(range, 0.5)}>
          +
        </Button>
        <Button label="Later" title="Later" disabled={end === undefined} onClick={() => move(range, 1, 0.5)}>
          →
        </Button>
      </span>
      {children}
    </div>
  );
}
