import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { PoolCalendar } from "../../collector/timetable/editing/calendar.ts";
import { forgetTimetables } from "../../collector/timetable/watch.ts";
import { openCore, scratch } from "../support/core.ts";
import { until } from "../support/daemons.ts";
import { calendar, settingsOf } from "./support.ts";

const csv = (title) => `day,start,end,title,room,seats\nMonday,09:00,17:00,${title},B12,30\n`;

async function watch(core, fields) {
  const seen = { changes: 0 };
  const pace = { lookMs: 10, fetchMs: 20, retryMs: 20 };
  const options = { pool: "lab", settings: settingsOf(fields), timeZone: "UTC", changed: () => seen.changes++, pace };
  const watched = new PoolCalendar(core, options);
  onTestFinished(() => watched.close());
  await watched.restored;
  seen.changes = 0;
  // In the middle of the class.
  const title = () => watched.current?.between(Date.UTC(2027, 2, 1, 12), Date.UTC(2027, 2, 1, 13))[0]?.title;
  const alert = () => core.alerts.get("wakeherd.broken-timetable|lab")?.message;
  return { watched, seen, title, alert, faults: (cause) => until(cause, async () => alert()?.includes(cause)) };
}

test("a file is read on each save, and its last good copy outlasts faults and a restart", async () => {
  const folder = scratch();
  const [file, database] = [join(folder, "t.csv"), join(folder, "db")];
  const [core, fields] = [openCore(database), { timetable: file, room: "B12" }];
  const first = await watch(core, fields);
  await first.faults("no such file");
  expect(first.watched.current).toBeUndefined();
  writeFileSync(file, csv("A"));
  await until("it is read", async () => first.title() === "A");
  expect(first.alert()).toBeUndefined();

  for (const [text, cause] of [
    ["", "empty"],
    [csv("A").slice(0, -2), "middle of a row"],
    [csv("A").replace("B12", "C1"), 'room "B12"'],
  ]) {
    writeFileSync(file, text);
    await first.faults(cause);
    expect([first.title(), first.seen.changes]).toEqual(["A", 1]);
  }
  first.watched.close();
  core.database.close();
  rmSync(file);

  const second = await watch(openCore(database), fields);
  expect(second.title()).toBe("A");
  await second.faults("no such file [the last good copy stays in force]");
  writeFileSync(file, csv("B"));
  await until("it is read again", async () => second.title() === "B");
  expect(second.alert()).toBeUndefined();
});

test("a URL is fetched again and again, and its secrets are told to its server alone", async () => {
  const good = (title) => (response) => response.end(calendar([`DTSTART:20270301 SUMMARY:${title}`]));
  let answer = good("A");
  const asked = new Set();
  const server = createServer((request, response) => {
    asked.add(`${request.url} ${request.headers.authorization}`);
    answer(response);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const core = openCore();
  const { title, faults, alert, seen } = await watch(core, {
    timetable: `http://me:hush@127.0.0.1:${server.address().port}/hush?k=hush`,
  });
  await until("it is read", async () => title() === "A");
  for (const [cause, bad] of Object.entries({
    "web page": (response) => response.end("<html>Sign in</html>"),
    "answered 403": (response) => response.writeHead(403).end(),
    "32 MiB": (response) => response.end(Buffer.alloc(33 * 2 ** 20)),
    UND_ERR_SOCKET: (response) => response.write(csv("Half"), () => response.destroy()),
  })) {
    answer = bad;
    await faults(cause);
    expect(title()).toBe("A");
  }
  answer = good("B");
  await until("it is read again", async () => title() === "B");
  expect([alert(), seen.changes, [...asked]]).toEqual([undefined, 2, [`/hush?k=hush Basic ${btoa("me:hush")}`]]);
  expect(core.log.lines.join()).not.toContain("hush");
});

test("holidays that cannot be read cost no classes, and a pool that is gone is forgotten", async () => {
  const [core, file] = [openCore(), join(scratch(), "t.csv")];
  writeFileSync(file, csv("A"));
  const { title, faults, alert, watched } = await watch(core, { timetable: file, holidays: [`${file}.ics`] });
  await faults("its holidays are not known");
  await until("the classes are read", async () => title() === "A");
  watched.close();
  forgetTimetables(core, []);
  expect([alert(), (await watch(core, { timetable: file })).watched.current]).toEqual([undefined, undefined]);
});
