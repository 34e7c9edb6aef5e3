import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { PoolCalendar } from "../../collector/timetable/editing/calendar.ts";
import { classRoutes } from "../../collector/timetable/editing/routes.ts";
import { sessionsOf } from "../../collector/timetable/entry.ts";
import { readApart } from "../../collector/timetable/read-apart.ts";
import { readEntries } from "../../collector/timetable/read-entries.ts";
import { openCore, scratch } from "../support/core.ts";
import { until } from "../support/daemons.ts";
import { served } from "../support/routes.ts";
import { calendar, linesOf, settingsOf } from "./support.ts";

const CSV = "Kept by the office\nday;start;end;title;room;seats;teacher\nMonday;09:00;11:00;Nets;B12;30;Kim\n";

/** Its fortnight holds the night of 28 March 2027, when Berlin's clocks go forward. */
async function start(fields = {}, core = openCore()) {
  const pace = { lookMs: 10, fetchMs: 20, retryMs: 20 };
  const pool = new PoolCalendar(core, {
    pool: "lab",
    settings: settingsOf(fields),
    timeZone: "Europe/Berlin",
    changed() {},
    pace,
  });
  onTestFinished(() => pool.close());
  await pool.restored;
  await until("it is read", () => pool.current);
  const app = served(
    classRoutes(() => pool),
    "ada",
  );
  const call = async (method, path, body?) =>
    (await app.request(path, { method, body: body && JSON.stringify({ pool: "lab", ...body }) })).json();
  const sessions = async () => (await call("GET", "/classes?pool=lab&from=2027-03-22&days=14")).classes;
  const idAt = async (index) => (await sessions())[index].id;
  return {
    core,
    pool,
    call,
    idAt,
    shown: async () =>
      (await sessions()).map(
        ({ localStart, localEnd, title, seats }) => `${localStart.slice(5)}-${localEnd.slice(11)} ${title} ${seats}`,
      ),
    add: (fields) => call("POST", "/classes", { class: fields }),
    change: async (index, fields, series?) => call("PUT", `/classes/${await idAt(index)}`, { class: fields, series }),
    remove: async (index, series = false) => call("DELETE", `/classes/${await idAt(index)}?pool=lab&series=${series}`),
    changes: () => call("GET", "/classes/changes?pool=lab"),
    upload: (name, text, more = {}) => call("POST", "/classes/import", { name, base64: btoa(text), ...more }),
  };
}

test("an entered series keeps its time on the pool's clock, and is changed and deleted whole or in part", async () => {
  const { core, pool, add, change, remove, shown, changes } = await start({ holidays: ["2027-04-01"] });
  await add({ title: "A", date: "2027-03-20", start: "09:00", end: "10:00", days: ["mon", "thu"], seats: 4 });
  expect(linesOf(pool.current.between(Date.parse("2027-03-25"), Date.parse("2027-04-03")))).toEqual([
    "03-25 08:00 to 03-25 09:00 | A | 4",
    "03-29 07:00 to 03-29 08:00 | A | 4",
  ]);
  await remove(0);
  await change(0, { date: "2027-03-26", end: "12:00" });
  await change(0, { seats: null });
  await change(1, { title: "B", start: "22:00", end: "06:00" }, true);
  const expected = ["03-26T09:00-12:00 A null", "03-29T22:00-06:00 B 4"];
  expect(await shown()).toEqual(expected);
  expect(await (await start({ holidays: ["2027-04-01"] }, core)).shown()).toEqual(expected);
  expect(core.events.list({ limit: 1 })).toMatchObject([{ actor: "ada", kind: "timetable" }]);

  await change(1, { days: [], date: "2027-03-30" }, true);
  expect((await shown())[1]).toBe("03-30T22:00-06:00 B 4");
  await remove(1);
  expect([await shown(), await changes()]).toEqual([[], []]);
});

test("edits lie over a file that is never written, and follow what its keeper does to it", async () => {
  const file = join(scratch(), "t.csv");
  writeFileSync(file, CSV);
  const { call, change, remove, shown, changes, idAt } = await start({ timetable: file });
  const gone = await idAt(0);
  await remove(0);
  await change(0, { start: "10:00" }, true);
  await change(0, { end: "12:00" }, true);
  expect([await shown(), readFileSync(file, "utf8")]).toEqual([["03-29T10:00-12:00 Nets 30"], CSV]);
  expect((await call("PUT", `/classes/${gone}`, { class: { seats: 1 } })).error).toContain("deleted meanwhile");
  expect((await change(0, { days: ["tue"] }, true)).error).toContain("its days from a file");

  writeFileSync(file, CSV.replace("Monday", "Friday;09:00;11:00;New;B12;1;\nmon").replace("30", "20"));
  await expect
    .poll(async () => (await shown()).filter((line) => /Nets/.test(line)))
    .toEqual(["03-29T10:00-12:00 Nets 20"]);
  const [deletion] = await remove(0, true);
  expect(await shown()).toEqual(["03-29T10:00-12:00 Nets 20"]);
  await call("DELETE", `/classes/changes/${deletion.id}?pool=lab`);
  expect(await shown()).toHaveLength(3);

  writeFileSync(file, CSV.replace("Monday", "Tuesday"));
  await expect.poll(shown).toEqual(["03-23T09:00-11:00 Nets 30", "03-30T09:00-11:00 Nets 30"]);
  expect(await changes()).toMatchObject([{ lapsed: true }, { lapsed: true }]);
});

test("an import is previewed, takes the pool's rooms, adds no class twice and replaces its namesake", async () => {
  const file = join(scratch(), "t.csv");
  writeFileSync(file, CSV);
  const settings = { timetable: file, room: "B12" };
  const { core, upload, shown, remove } = await start(settings);
  const exam = (day, room) => `DTSTART:202703${day}T120000Z DURATION:PT1H SUMMARY:Exam LOCATION:${room}`;
  const exams = calendar([exam(23, "B12"), exam(24, "B12"), exam(25, "C1")]);
  expect(await upload("e.ics", exams, { dryRun: true })).toMatchObject({
    imported: false,
    added: 2,
    rooms: ["B12", "C1"],
  });
  expect(await upload("again.csv", CSV)).toMatchObject({ added: 0, known: 1 });
  expect((await upload("bad.csv", "day,start,end\nMonday,25:00,26:00\n")).error).toContain("bad.csv:2:");
  expect(await shown()).toHaveLength(2);

  await upload("e.ics", exams);
  await remove(1);
  expect(await upload("e.ics", calendar([exam(23, "B12"), exam(26, "B12")]))).toMatchObject({
    replaces: true,
    dropped: 1,
  });
  const expected = ["03-22T09:00-11:00 Nets 30", "03-26T13:00-14:00 Exam null", "03-29T09:00-11:00 Nets 30"];
  expect([await shown(), await (await start(settings, core)).shown()]).toEqual([expected, expected]);
});

test("an import that other settings make unreadable leaves the classes unknown, not fewer", async () => {
  const { core, upload } = await start({ terms: ["2027-03-01 to 2027-06-01"] });
  await upload("w.csv", "day,start,end,weeks\nMonday,09:00,10:00,1-6\n");
  const { pool } = await start({}, core);
  expect(() => pool.current.between(0, 1)).toThrow("import it again or undo it: w.csv:2");
});

test.each([
  [{ start: "10:00", end: "09:00" }, "is not after the start"],
  [{ date: "2027-02-30" }, "must be a date"],
  [{ days: ["fri"], until: "2027-03-23" }, "none of its days"],
  [{ seats: -1 }, "seats"],
])("%j is refused, and nothing is stored", async (fields, cause) => {
  const { add, changes } = await start();
  expect((await add({ date: "2027-03-22", start: "09:00", end: "10:00", ...fields })).error).toContain(cause);
  expect(await changes()).toEqual([]);
});

test("the reading thread gives the same classes in every kind of zone, and the collector takes turns meanwhile", async () => {
  const part = (name, month, from, to) =>
    `BEGIN:${name} DTSTART:20000101T020000 TZOFFSETFROM:${from} TZOFFSETTO:${to} RRULE:FREQ=YEARLY;BYMONTH=${month};BYDAY=-1SU END:${name}`;
  const own = `BEGIN:VTIMEZONE TZID:Campus ${part("DAYLIGHT", 3, "+0100", "+0200")} ${part("STANDARD", 10, "+0200", "+0100")} END:VTIMEZONE`;
  const starts = [";TZID=Campus:20270301T090000", ";TZID=Asia/Seoul:20270301T090000", ":20270301T090000Z"];
  const events = Array.from(
    { length: 1100 },
    (_, at) => `DTSTART${starts[at % 3]} DURATION:PT1H RRULE:FREQ=WEEKLY SUMMARY:c${at}`,
  );
  const bytes = Buffer.from(calendar(events, own));
  const reading = { file: "t", holds: "classes", timeZone: "UTC", terms: [], rooms: undefined };
  let turns = 0;
  const timer = setInterval(() => turns++, 0);
  const apart = await readApart(reading, bytes).finally(() => clearInterval(timer));
  const lines = ({ entries }) => linesOf(sessionsOf(entries, Date.parse("2027-03-22"), Date.parse("2027-03-30")));
  expect(lines(apart)).toEqual(lines(readEntries(reading, bytes)));
  expect([lines(apart)[1], turns > 0]).toEqual(["03-29 07:00 to 03-29 08:00 | c0", true]);
});
