import "./map.css";
import { useSignal } from "@preact/signals";
import { type JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { now } from "../../connection.ts";
import { describeFact } from "../../facts.ts";
import { may } from "../../session.ts";
import { useTopic } from "../../subscriptions.ts";
import { theme } from "../../theme.ts";
import { titleOf } from "../columns.tsx";
import { currentFilter, currentGroup } from "../filter.ts";
import { GroupHeading, useDomains } from "../group-heading.tsx";
import { selection } from "../selection.tsx";
import { useViewport } from "../viewport.ts";
import { BandCanvas } from "./band-canvas.tsx";
import { cells, type Cells } from "./cells.ts";
import { HEADING, layOut, type Band } from "./layout.ts";
import { readPalette, signs } from "./paint.ts";
import { handlersFor, Pointer, type Pointed } from "./pointer.tsx";
import { scaleOf, SHADES, type Scale } from "./scale.ts";

const STEP = 100;
const NONE: Cells = { fact: "", names: [], groups: [], values: new Float64Array(), marks: [] };
const keys = [
  ["bad", signs.down, "down or silent"],
  ["bad", signs.alarm, "alarm"],
  ["warn", signs.warn, "to look at"],
  ["warn", signs.suspect, "in doubt"],
  ["blank-key", signs.off, "off"],
  ["blank-key", "–", "no reading"],
];

function Legend({ fact, scale }: { fact: string; scale: Scale }): JSX.Element {
  const swatch = (shade: number): JSX.Element => <i key={shade} style={{ background: `var(--heat-${shade})` }} />;
  return (
    <div class="map-legend">
      <strong title={describeFact(fact)?.description}>{titleOf(fact)}</strong>
      {scale.words?.map((word, value) => (
        <span key={word}>
          {swatch(scale.shadeOf(value))} {word}
        </span>
      )) ?? (
        <span>
          {scale.textOf(scale.low)}
          <span class="ramp">{Array.from({ length: SHADES }, (_, shade) => swatch(shade))}</span>
          {scale.textOf(scale.high)}
        </span>
      )}
      <div>
        {keys.map(([tone, sign, meaning]) => (
          <span key={meaning}>
            <i class={tone} data-sign={sign} /> {meaning}
          </span>
        ))}
      </div>
    </div>
  );
}

/** Gives each band a canvas that another has left, since making one costs far more than painting it. */
function useSlots(all: readonly Band[], bands: readonly Band[]): Band[] {
  const slots = useMemo<Band[]>(() => [], [all]);
  for (const band of bands.filter((each) => !slots.includes(each))) {
    const free = slots.findIndex((other) => !bands.includes(other));
    slots[free < 0 ? slots.length : free] = band;
  }
  return slots;
}

export function HeatMap({ fact }: { fact: string }): JSX.Element {
  const group = currentGroup();
  useTopic("map", { ...currentFilter(), group, fact });
  const domains = useDomains(group === "domain");
  const area = useRef<HTMLDivElement>(null);
  const { top, height, width } = useViewport(area, STEP);
  const pointed = useSignal<Pointed>(undefined);

  const shown = cells.value?.fact === fact ? cells.value : NONE;
  const { names, groups, values } = shown;
  const sizes = useMemo(() => groups.map(({ size }) => size).join(), [groups]);
  const layout = useMemo(() => layOut(names.length, groups, width), [names, sizes, width]);
  const scale = useMemo(() => scaleOf(fact, values), [fact, values, now.value]);
  const palette = useMemo(readPalette, [theme.value]);
  const selected = selection.value;
  const picture = useMemo(
    () => ({ cells: shown, layout, scale, palette, selected }),
    [names, layout, scale.low, scale.high, palette, selected],
  );
  const bands =
    width > 0
      ? layout.bands.filter((band) => band.top + band.height > top - STEP && band.top < top + height + STEP)
      : [];
  const slots = useSlots(layout.bands, bands);
  const leave = (): void => void (pointed.value = undefined);

  return (
    <div class="card map-card">
      <Legend fact={fact} scale={scale} />
      <div
        ref={area}
        class="map"
        role="application"
        aria-label={`Heat map of ${titleOf(fact)}`}
        aria-describedby="map-keys"
        tabIndex={0}
        data-cells={names.length}
        style={{ height: `${layout.total}px` }}
        {...handlersFor(picture, pointed)}
        onMouseLeave={leave}
        onBlur={leave}
      >
        {bands.map(
          ({ heads, top: below }) =>
            heads !== undefined && (
              <div key={heads} class="group-heading" style={{ top: `${below - HEADING}px`, height: `${HEADING}px` }}>
                <GroupHeading group={groups[heads]!} by={group ?? ""} domains={domains} />
              </div>
            ),
        )}
        {slots.map((band, slot) => (
          <BandCanvas key={slot} band={band} picture={picture} />
        ))}
        <Pointer picture={picture} pointed={pointed} />
      </div>
      {shown !== NONE && names.length === 0 && <p class="blank">No node matches.</p>}
      <small id="map-keys">
        The arrow keys move, and Enter or a click opens a node.{may("operate") && " Space or Shift-click selects it."}
      </small>
    </div>
  );
}
