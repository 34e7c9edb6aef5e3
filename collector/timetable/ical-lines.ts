import ICAL from "ical.js";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { checkLines } from "../../shared/text-size.ts";

const MOST_DEPTH = 8;
/** Events, with their alarms and zones. */
const MOST_BLOCKS = 1_000_000;
const LONGEST_LINE = 256 * 1024;
/** No other property is parsed, so a fault in an attendee or an attachment costs no classes. */
const WANTED =
  /^(dt(start|end)|duration|[re]x?(rule|date)|recurrence-id|uid|sequence|status|method|summary|location|x-(seats|worker|image)|x-wr-timezone|tzid|tzoffset(from|to)|description)[;:]/i;
/** Values stay text, since ical.js's own types take a malformed date for some other date. */
const AS_TEXT = { ...ICAL.design.icalendar, value: {}, property: {} };

export interface Property {
  line: number;
  parameters: Record<string, string | undefined>;
  value: string;
}

/** What stands between a BEGIN and its END. */
export class Block {
  readonly children: Block[] = [];
  readonly properties = new Map<string, Property[]>();
  readonly name: string;
  readonly line: number;

  constructor(name: string, line: number) {
    this.name = name;
    this.line = line;
  }

  all(name: string): Property[] {
    return this.properties.get(name) ?? [];
  }

  text(name: string): string | undefined {
    const value = this.all(name)[0]?.value.replaceAll(/\\([\\,;n])/gi, (_, mark) => (/n/i.test(mark) ? "\n" : mark));
    return value?.trim() || undefined;
  }
}

/** Joins bytes and not characters, because a fold may fall inside one. */
function* unfolded(bytes: Buffer): Generator<[text: string, line: number]> {
  const lines = bytes.toString("latin1").split(/\r*\n|\r(?!\r)/);
  for (let at = 0; at < lines.length;) {
    const line = at + 1;
    let text = lines[at++]!;
    while (/^[ \t]/.test(lines[at] ?? "")) text += lines[at++]!.slice(1);
    yield [(/[\x80-\xff]/.test(text) ? Buffer.from(text, "latin1").toString() : text).trim(), line];
  }
}

/** The file's calendars. One that is not closed is refused, which is how a cut-off file shows. */
export function readCalendars(file: string, bytes: Buffer): Block[] {
  const root = new Block("", 0);
  const open = [root];
  let blocks = 0;
  // An attachment may be one line of any length, and is passed over.
  checkLines(file, bytes, Infinity);
  for (const [text, line] of unfolded(bytes)) {
    const block = open.at(-1)!;
    const [, edge, name = ""] = /^(BEGIN|END):(.*)/.exec(text.slice(0, 40).toUpperCase()) ?? [];
    if (edge === "BEGIN") {
      if (open.length > MOST_DEPTH) throw new Refusal(`${file}:${line}: BEGIN is nested over ${MOST_DEPTH} deep`);
      if (++blocks > MOST_BLOCKS)
        throw new Refusal(
          `${file}:${line}: it is over the limit of a million BEGIN lines; export fewer rooms or terms`,
        );
      if (name === "VEVENT" && block.name !== "VCALENDAR") {
        throw new Refusal(`${file}:${line}: an event begins where none can; an END or a BEGIN above it is missing`);
      }
      open.push(new Block(name, line));
      block.children.push(open.at(-1)!);
    } else if (edge) {
      if (open.pop()!.name !== name) throw new Refusal(`${file}:${line}: END:${name} has no BEGIN; export it again`);
    } else if (WANTED.test(text)) {
      if (/^description/i.test(text) && !/seats|worker|image/i.test(text)) continue;
      try {
        if (text.length > LONGEST_LINE) throw new Error("it is over the limit of 256 KiB");
        // Exchange has put the closing quote after the time.
        const mended = text.replace(/(;TZID="[^"]*):(\d{8}T\d{6})"$/, '$1":$2');
        const [key, parameters, , value] = ICAL.parse.property(mended, AS_TEXT);
        if (!block.properties.has(key)) block.properties.set(key, []);
        block.all(key).push({ line, parameters, value });
      } catch (error) {
        throw new Refusal(`${file}:${line}: this line cannot be read: ${messageOf(error).slice(0, 120)}`);
      }
    }
  }
  const { name, line } = open.at(-1)!;
  if (name) throw new Refusal(`${file}:${line}: BEGIN:${name} has no END, so the file is cut off; export it again`);
  return root.children;
}
