import { Refusal } from "../../shared/refusal.ts";
import type { Block } from "./ical-lines.ts";
import { readRule, readStamp } from "./ical-rule.ts";
import { startsOf } from "./recurrence.ts";
// Windows' names, without "Standard Time", as Unicode's CLDR maps them.
import windowsZones from "./windows-zones.json" with { type: "json" };
import { DAY, fixedZone, HOUR, MINUTE, namedZone, remembered, type Observance, type Zone } from "./zone.ts";

const YEAR = 366 * DAY;
const MOST_OBSERVANCES = 500;
const WINDOWS = new Map(Object.entries(windowsZones));

function offsetIn(text: string | undefined): number | undefined {
  const [, sign, hours, minutes = "0"] = /^(?:\(?(?:utc|gmt) ?)?([+-])([01]?\d):?(\d\d)?/i.exec(text ?? "") ?? [];
  return sign ? Number(`${sign}1`) * (Number(hours) * HOUR + Number(minutes) * MINUTE) : undefined;
}

const ianaZone = (name: string | undefined): Zone | undefined => {
  try {
    // Temporal would also find an offset inside a longer text.
    return name && /^[a-z][\w/+-]*$/i.test(name) ? namedZone(name) : undefined;
  } catch {
    return undefined;
  }
};

function definedZone({ children, line }: Block, spend: (steps: number) => void): Zone {
  if (children.length > MOST_OBSERVANCES) throw new Refusal(`its zone has over ${MOST_OBSERVANCES} parts`);
  const observances = children.map((block) => {
    const [before, offset] = [offsetIn(block.text("tzoffsetfrom")), offsetIn(block.text("tzoffsetto"))];
    if (before === undefined || offset === undefined) {
      throw new Refusal(`its zone, on line ${line}, lacks TZOFFSETFROM or TZOFFSETTO`);
    }
    const start = readStamp(block.text("dtstart") ?? "").time;
    const dates = block.all("rdate").flatMap(({ value }) => value.split(",").map((text) => readStamp(text).time));
    const text = block.text("rrule");
    return { before, offset, start, dates, rule: text ? readRule(text, start, fixedZone(before), spend) : undefined };
  });
  return observedZone(observances);
}

export function observedZone(observances: Observance[]): Zone {
  const changesUpTo = remembered((end: number) =>
    observances
      .flatMap(({ before, offset, start, dates, rule }) => {
        const recent = rule ? startsOf(rule, Math.min(end, rule.last) - 3 * YEAR, end + DAY) : [];
        return [start, ...dates, ...recent].map((time) => ({ at: time - before, before, offset }));
      })
      .sort((a, b) => a.at - b.at),
  );
  const offsetAt = (instant: number): number => {
    const changes = changesUpTo(Math.ceil(instant / YEAR) * YEAR);
    return changes.findLast(({ at }) => at <= instant)?.offset ?? changes[0]!.before;
  };
  return Object.assign(offsetAt, { recipe: observances });
}

/** Outlook's display names, such as "(UTC+01:00) Amsterdam, Berlin", give the winter offset and some cities. */
function displayedZone(name: string): Zone | undefined {
  const offset = offsetIn(name) ?? (/^\((utc|gmt)\)/i.test(name) ? 0 : undefined);
  if (offset === undefined) return undefined;
  const places = name
    .toLowerCase()
    .split(/[(),:]/)
    .map((place) => place.trim());
  if (!places.some((place) => /^(?!utc|gmt|coordinated)\p{L}/u.test(place))) return fixedZone(offset);
  const cityOf = (zone: string): string => zone.split("/").at(-1)!.replaceAll("_", " ").toLowerCase();
  const year = new Date().getUTCFullYear();
  return [
    ...Intl.supportedValuesOf("timeZone").filter((zone) => places.includes(cityOf(zone))),
    ...places.map((place) => WINDOWS.get(place.replace(/ time$/, ""))),
  ]
    .map(ianaZone)
    .find((zone) => zone && Math.min(zone(Date.UTC(year, 0)), zone(Date.UTC(year, 6))) === offset);
}

/** Finds what a TZID means. IANA's rules come first, because the file's own copy of them may be out of date. */
export function zonesOf(calendar: Block, spend: (steps: number) => void): (name: string) => Zone {
  const blocks = calendar.children.filter(({ name, children }) => name === "VTIMEZONE" && children.length > 0);
  const defined = new Map(blocks.map((block) => [block.text("tzid"), block]));
  return remembered((name) => {
    spend(20_000);
    const block = defined.get(name);
    const zone =
      ianaZone(name) ??
      (block && definedZone(block, spend)) ??
      ianaZone(WINDOWS.get(name.toLowerCase().replace(/ (standard|daylight) time/, ""))) ??
      // Such as /mozilla.org/20070129_1/Europe/Berlin
      [-3, -2].map((from) => ianaZone(name.split("/").slice(from).join("/"))).find(Boolean) ??
      displayedZone(name);
    if (zone) return zone;
    throw new Refusal(`the zone "${name.slice(0, 80)}" is unknown and has no VTIMEZONE; use a name like Europe/Berlin`);
  });
}
