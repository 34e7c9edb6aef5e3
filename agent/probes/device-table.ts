import type { Reading } from "./probe.ts";
import type { ProcFile } from "./proc-file.ts";
import { InstanceReading, type ProbeSetting, type Reader } from "./readings.ts";

export interface TableFormat {
  /** Matches a device's line from its start to where the numbers begin, and captures the name. */
  head: RegExp;
  label: string;
  /** Every number of a line, in order. */
  columns: readonly string[];
  /** The columns that facts use. The others are sent only with `allSeries`. */
  main: readonly string[];
  wanted(name: string): boolean;
  /** The devices to drop first when there are too many. */
  minor?: RegExp;
}

interface KnownLine {
  head: Buffer;
  /** Where its values start in the reading, or -1 if it is passed over. */
  first: number;
}

/** What another line is known by. A number could begin a device's line too, so there it is the whole line. */
const FIRST_WORD = /^\s*(?:\d[^\n]*\n|\S*\s?)/;

/**
 * Reads a file with a line of counters for each device. Names are parsed only when the file's lines change; until then
 * a run compares each line's first bytes with those it knows, and parses the numbers in place.
 */
export function deviceTable(setting: ProbeSetting, file: ProcFile, format: TableFormat): Reader {
  const sent = format.columns.filter((name) => setting.config.allSeries || format.main.includes(name));
  const places = format.columns.slice(0, format.columns.indexOf(sent.at(-1)!) + 1).map((name) => sent.indexOf(name));
  const instances = new InstanceReading(setting, sent);
  let known: KnownLine[] = [];

  function learn(): void {
    const devices = new Map<string, KnownLine>();
    // Latin-1 keeps one character a byte, whatever a device is called.
    known = (`${file.text("latin1")}\n`.match(/[^\n]*\n/g) ?? []).map((text) => {
      const match = format.head.exec(text);
      const line = { head: Buffer.from((match ?? FIRST_WORD.exec(text)!)[0], "latin1"), first: -1 };
      const name = match && Buffer.from(match[1]!, "latin1").toString();
      if (name && format.wanted(name)) devices.set(name, line);
      return line;
    });
    const rank = (name: string): number => Number(format.minor?.test(name) ?? false);
    const names = [...devices.keys()].sort((a, b) => rank(a) - rank(b));
    const reading = instances.arrange(names.map((name) => ({ [format.label]: name })));
    reading.remainders ??= new Float64Array(reading.values.length);
    names.slice(0, instances.limit).forEach((name, row) => (devices.get(name)!.first = row * sent.length));
  }

  /** False if the file's lines are not the known ones. */
  function parse({ values, remainders }: Reading): boolean {
    file.at = 1;
    for (let row = 0; row < known.length; row++) {
      const { head, first } = known[row]!;
      if (!file.take(head)) return false;
      for (let column = 0; first >= 0 && column < places.length; column++) {
        file.remainder = 0;
        const value = file.number();
        const place = places[column]!;
        if (place < 0) continue;
        values[first + place] = value;
        remainders![first + place] = file.remainder;
      }
      // The head of a line with one word or none includes its newline.
      file.at--;
      file.nextLine();
    }
    return file.at > file.end;
  }

  return {
    read() {
      file.read();
      if (!parse(instances.reading)) {
        learn();
        parse(instances.reading);
      }
      return instances.reading;
    },
    close: () => file.close(),
  };
}
