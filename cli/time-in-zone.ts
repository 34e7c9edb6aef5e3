import { instantOf, type Zone } from "../collector/timetable/zone.ts";
import { isAbsoluteTime, parseTime } from "../shared/time-text.ts";
import { argument } from "./arguments.ts";

/** An option whose time is local to a zone that is known only later, unless it names its own offset. */
export const timeInZone = argument((text) => {
  const time = parseTime(text);
  return (zone: Zone) => (isAbsoluteTime(text) ? time : instantOf(time, zone));
});
