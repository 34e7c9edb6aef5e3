import { basename } from "node:path";
import type { Command } from "commander";
import type { CalendarJson, ChangesJson, ImportJson } from "../../collector/timetable/editing/json.ts";
import { readBounded } from "../../shared/read-bounded.ts";
import { fieldsOf, localDate, wholeNumber, withClassOptions, type ClassOptions } from "../classes/class-options.ts";
import { printCalendar, printChanges, printImport } from "../classes/print.ts";
import { callCollector, withCollector, type Call, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine } from "../output.ts";

const MOST_IMPORT_BYTES = 8 * 1024 * 1024;
const CLASS_ID = "as `wakeherd classes list` shows it";

type Options = ClientOptions & ClassOptions & { series?: boolean };

async function change(options: ClientOptions, route: string, call: Call, done?: string): Promise<void> {
  const changes = await callCollector<ChangesJson>(options, route, call);
  if (options.json) return printJson(changes);
  printLine(done ?? `Change ${changes[0]!.id}: ${changes[0]!.summary}.`);
}

async function list(pool: string, options: ClientOptions & { from?: string; days?: number }): Promise<void> {
  const { from, days } = options;
  const calendar = await callCollector<CalendarJson>(options, "/classes", { query: { pool, from, days } });
  (options.json ? printJson : printCalendar)(calendar);
}

type ImportOptions = ClientOptions & { name?: string; room?: string[]; allRooms?: boolean; dryRun?: boolean };

async function importFile(pool: string, file: string, options: ImportOptions): Promise<void> {
  const remedy = `export less, or make it the pool's "timetable"`;
  const { name = basename(file), dryRun } = options;
  const body = {
    pool,
    name,
    base64: readBounded(file, MOST_IMPORT_BYTES, { name: file, remedy }).toString("base64"),
    rooms: options.allRooms ? [] : options.room,
    dryRun,
  };
  (options.json ? printJson : printImport)(await callCollector<ImportJson>(options, "/classes/import", { body }));
}

export function define(command: Command): void {
  const ofPool = (name: string, description: string, examples: Record<string, string>): Command =>
    withExamples(withCollector(command.command(name).description(description)), examples).argument(
      "<pool>",
      "the pool's name",
    );

  ofPool("list", "list a pool's classes", { "This week": "wakeherd classes list lab" })
    .option("--from <date>", "the first day (default: this week's Monday)", localDate)
    .option("--days <count>", "how many days, up to 62 (default: 7)", wholeNumber)
    .action(list);

  withClassOptions(
    ofPool("add", "enter a class", {
      Once: "wakeherd classes add lab --date 2027-03-20 --start 9:00 --end 13:00 --title Exam",
      Weekly:
        "wakeherd classes add lab --date 2027-03-01 --repeat mon,thu --until 2027-06-18 --start 14:00 --end 16:00 --seats 20",
    }),
  ).action((pool: string, options: Options, add: Command) => {
    if (!options.date || !options.start || !options.end) add.error("error: a class needs --date, --start and --end");
    return change(options, "/classes", { body: { pool, class: fieldsOf(options) } });
  });

  withClassOptions(
    ofPool("edit", "change one session of a class, or its series", {
      "Move one session": "wakeherd classes edit lab e7.tugk00 --start 10:00 --end 12:00",
      "Change every session": "wakeherd classes edit lab e7.tugk00 --series --seats 24",
    }).argument("<id>", CLASS_ID),
  )
    .option("--series", "change the whole series")
    .action((pool: string, id: string, options: Options) => {
      const body = { pool, series: options.series, class: fieldsOf(options) };
      return change(options, `/classes/${encodeURIComponent(id)}`, { method: "PUT", body });
    });

  ofPool("delete", "delete one session of a class, or its series", {
    "Cancel one session": "wakeherd classes delete lab e7.tugk00",
  })
    .argument("<id>", CLASS_ID)
    .option("--series", "delete the whole series")
    .action((pool: string, id: string, options: Options) => {
      const call = { method: "DELETE", query: { pool, series: options.series } } as const;
      return change(options, `/classes/${encodeURIComponent(id)}`, call, "Deleted.");
    });

  ofPool("import", "add the classes of a CSV or iCalendar file", {
    "See what it holds": "wakeherd classes import lab exams.ics --dry-run",
    "Add one room's classes": "wakeherd classes import lab exams.ics --room B12",
  })
    .argument("<file>", "up to 8 MiB")
    .option("--name <name>", "an import replaces the one of the same name (default: the file's)")
    .option("--room <name...>", "take only these rooms' classes (default: the pool's rooms)")
    .option("--all-rooms", "take every room's classes")
    .option("--dry-run", "only show what would be imported")
    .action(importFile);

  ofPool("changes", "list what was entered, changed, deleted and imported", {
    "The latest first": "wakeherd classes changes lab",
  }).action(async (pool: string, options: ClientOptions) => {
    (options.json ? printJson : printChanges)(
      await callCollector<ChangesJson>(options, "/classes/changes", { query: { pool } }),
    );
  });

  ofPool("undo", "take a change or an import back", { "Bring a deleted class back": "wakeherd classes undo lab 12" })
    .argument("<change>", "as `wakeherd classes changes` shows it", wholeNumber)
    .action((pool: string, id: number, options: ClientOptions) =>
      change(options, `/classes/changes/${id}`, { method: "DELETE", query: { pool } }, "Undone."),
    );
}
