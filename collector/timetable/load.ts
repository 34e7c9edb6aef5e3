import { assemble } from "./assemble.ts";
import { partsOf, readingOf } from "./parts.ts";
import { readEntries } from "./read-entries.ts";
import type { TimetableSettings } from "./settings.ts";
import { readSource } from "./source.ts";
import type { Timetable } from "./timetable.ts";

/** Reads everything once, on this thread, and refuses if any of it cannot be read. */
export async function loadTimetable(settings: TimetableSettings, timeZone: string): Promise<Timetable> {
  const [classes = [], ...holidays] = await Promise.all(
    partsOf(settings).map(
      async (part) => readEntries(readingOf(part, settings, timeZone), await readSource(part.source)).entries,
    ),
  );
  return assemble(classes, holidays.flat(), settings, timeZone);
}
