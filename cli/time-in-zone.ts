import { instantOf, type Zone } from "../collector/timetable/zone.ts";
import { parseTime } from "../shared/time-text.ts";
import { argument } from "./arguments.ts";

/** An option whose time is local to a zone that is known only later, unless it names its own offset. */
export const timeInZone = argument((text) => {
  const time = parseTime(text);
  const isAbsolute = /^\d{9,13}$|(z|utc|gmt|(:\d\d|t\d{6})(\.\d+)? ?[+-][\d:]+)$/i.test(text.trim());
  return (zone: Zone) => (isAbsolute ? time : instantOf(time, zone));
});
