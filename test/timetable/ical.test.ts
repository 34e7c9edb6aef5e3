import fc from "fast-check";
import ICAL from "ical.js";
import { expect, test } from "vitest";
import { readRule } from "../../collector/timetable/ical-rule.ts";
import { startsOf } from "../../collector/timetable/recurrence.ts";
import { calendar, listed } from "./support.ts";

const DAILY = "UID:a DTSTART;TZID=Europe/Berlin:20270301T090000 DURATION:PT1H SUMMARY:A LOCATION:B12 RRULE:FREQ=DAILY";
const starts = async (events, options, head) =>
  (await listed(calendar(events, head), options)).map((line) => line.slice(0, 11));

test("desktops are named by properties, or in the description", async () => {
  const events = [
    "UID:a DTSTART:20270301T090000Z DURATION:PT1H X-WORKER:vm X-IMAGE:cad.qcow2",
    String.raw`UID:b DTSTART:20270302T090000Z DURATION:PT1H DESCRIPTION:Worker: vm\nImage: gis-2.qcow2.`,
  ];
  expect(await listed(calendar(events))).toEqual([
    "03-01 09:00 to 03-01 10:00 | vm | cad.qcow2",
    "03-02 09:00 to 03-02 10:00 | vm | gis-2.qcow2",
  ]);
});

test("exceptions, added dates, moves and cancellations", async () => {
  const events = [
    "UID:a RECURRENCE-ID:20270304T080000Z DTSTART:20270307T150000Z",
    `${DAILY};COUNT=6 EXDATE;TZID=Europe/Berlin:20270302T090000 EXDATE;VALUE=DATE:20270303 RDATE:20270306T080000Z,20270306T120000Z/PT2H`,
    "UID:a RECURRENCE-ID;TZID=Europe/Berlin:20270305T090000 STATUS:CANCELLED",
    "UID:b DTSTART:20270301T120000Z DURATION:PT1H STATUS:CANCELLED RRULE:FREQ=DAILY",
    "UID:c DTSTART:20270301T120000Z DURATION:PT1H SUMMARY:Canceled: Unix",
    "UID:d DTSTART:20270301T120000Z DURATION:PT1H SEQUENCE:0",
    "UID:d DTSTART:20270301T130000Z DURATION:PT1H SEQUENCE:1 SUMMARY:Noise cancellation DESCRIPTION:Seats: 8",
  ];
  expect(await listed(calendar(events))).toEqual([
    "03-01 08:00 to 03-01 09:00 | A | B12",
    "03-01 13:00 to 03-01 14:00 | Noise cancellation | 8",
    "03-06 08:00 to 03-06 09:00 | A | B12",
    "03-06 12:00 to 03-06 14:00 | A | B12",
    "03-07 15:00 to 03-07 16:00 | A | B12",
  ]);
});

test("a change to this and all later classes, and one to another room", async () => {
  const events = [
    `${DAILY};UNTIL=20270305`,
    "UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20270303T080000Z DTSTART:20270303T100000Z",
    "UID:a RECURRENCE-ID:20270304T080000Z DTSTART:20270304T080000Z LOCATION:C1",
  ];
  expect(await starts(events, { room: "b12" })).toEqual(["03-01 08:00", "03-02 08:00", "03-03 10:00", "03-05 10:00"]);
});

test("a change to this and all later classes also moves or cancels added dates", async () => {
  const series = `${DAILY};COUNT=2 RDATE:20270301T150000Z,20270305T150000Z`;
  const onwards = "UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20270302T080000Z";
  const before = ["03-01 08:00", "03-01 15:00"];
  expect(await starts([series, `${onwards} STATUS:CANCELLED`])).toEqual(before);
  expect((await listed(calendar([series, `${onwards} DTSTART:20270302T100000Z DURATION:PT2H`]))).slice(2)).toEqual([
    "03-02 10:00 to 03-02 12:00 | A | B12",
    "03-05 17:00 to 03-05 19:00 | A | B12",
  ]);
});

test("the rule of an all-day event has no time of day", async () => {
  const event = "DTSTART;VALUE=DATE:20270301 RRULE:FREQ=DAILY;COUNT=2;BYHOUR=9;BYMINUTE=30";
  expect(await starts([event])).toEqual(["03-01 00:00", "03-02 00:00"]);
});

test("dates and floating times are local, and folds may split a character", async () => {
  const text = calendar([
    "DTSTART;VALUE=DATE:20270302 SUMMARY:강의\\, 1",
    "DTSTART:20270304T090000 DTEND:20270304T100000",
  ]);
  const [bytes, cut] = [Buffer.from(text), text.indexOf("강") + 1];
  const folded = Buffer.concat([bytes.subarray(0, cut), Buffer.from("\r\n "), bytes.subarray(cut)]);
  expect(await listed(folded, { zone: "Asia/Seoul" })).toEqual([
    "03-01 15:00 to 03-02 15:00 | 강의, 1",
    "03-04 00:00 to 03-04 01:00",
  ]);
});

const CUSTOM = `BEGIN:VTIMEZONE TZID:Custom BEGIN:STANDARD DTSTART:16010101T030000 TZOFFSETFROM:+0200 TZOFFSETTO:+0100 RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10 END:STANDARD BEGIN:DAYLIGHT DTSTART:16010101T020000 TZOFFSETFROM:+0100 TZOFFSETTO:+0200 RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3 END:DAYLIGHT END:VTIMEZONE`;

test.each([
  "Europe/Berlin",
  "Custom",
  "W. Europe Standard Time",
  '"(UTC+01:00) Amsterdam, Berlin, Bern"',
  "/mozilla.org/20070129_1/Europe/Berlin",
])("the zone %s follows the clocks", async (zone) => {
  const event = `DTSTART;TZID=${zone}:19900101T090000 DURATION:PT1H RRULE:FREQ=DAILY`;
  expect(await starts([event], { from: "2027-03-27", to: "2027-03-29" }, CUSTOM)).toEqual([
    "03-27 08:00",
    "03-28 07:00",
  ]);
});

test.each([
  ["20270129", "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=3", "01-29 02-26 03-31"],
  ["20270131", "MONTHLY;COUNT=3", "01-31 03-31 05-31"],
  ["20270104", "YEARLY;BYWEEKNO=1,-1;BYDAY=MO", "01-04 12-27"],
  ["20270301", "WEEKLY;BYDAY=TU;COUNT=3", "03-01 03-02 03-09"],
  ["20270302", "WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=SU", "03-02 03-14 03-16 03-28"],
  ["20270301", "DAILY;BYMONTH=2;BYMONTHDAY=30", "03-01"],
  ["20270301", "HOURLY;INTERVAL=20;COUNT=3", "03-01 03-02 03-03"],
  ["20270301", "DAILY;UNTIL=20270302T090000Z", "03-01 03-02"],
])("from %s, %s", async (date, rule, days) => {
  const found = await starts([`DTSTART:${date}T090000Z RRULE:FREQ=${rule}`], { from: "2027-01-01", to: "2028-01-01" });
  expect(found.map((line) => line.slice(0, 5)).join(" ")).toBe(days);
});

test("asking about a late span agrees with ical.js stepping there", () => {
  const days = fc.subarray(["MO", "TU", "WE", "TH", "FR", "SA", "SU"], { minLength: 1 });
  const rules = fc.oneof(
    fc.constantFrom("DAILY", "WEEKLY", "MONTHLY"),
    days.map((list) => `WEEKLY;BYDAY=${list.join()}`),
  );
  fc.assert(
    fc.property(rules, fc.integer({ min: 1, max: 5 }), fc.nat(365), (kind, interval, day) => {
      const [text, start] = [`FREQ=${kind};INTERVAL=${interval}`, Date.UTC(2025, 0, 1 + day, 9)];
      const [from, to] = [Date.UTC(2026, 5), Date.UTC(2027, 0)];
      const steps = ICAL.Recur.fromString(text).iterator(ICAL.Time.fromJSDate(new Date(start), true));
      const expected = [];
      for (let time = 0; time < to; time = steps.next().toUnixTime() * 1000) if (time >= from) expected.push(time);
      expect(
        startsOf(
          readRule(
            text,
            start,
            () => 0,
            () => {},
          ),
          from,
          to,
        ),
      ).toEqual(expected);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.each([
  [[], /no events/],
  [["SUMMARY:A"], /t:2: the event has no DTSTART/],
  [["DTSTART:20270230T090000"], /t:3: "20270230T090000" is not a date/],
  [["DTSTART;TZID=Mars/Olympus:20270301T090000"], /t:3: the zone "Mars\/Olympus" is unknown/],
  [["DTSTART:20270301T090000 DTEND:20270301T080000"], /t:4: the event ends before/],
  [["DTSTART:20270301T090000 RRULE:FREQ=SECONDLY"], /t:4: .*FREQ=SECONDLY/],
  [[`${DAILY};INTERVAL=0`], /INTERVAL=0/],
  [[`${DAILY};RSCALE=CHINESE`], /RSCALE/],
  [["DTSTART:20270301T090000 DURATION:P99999D RRULE:FREQ=DAILY"], /over the limit/],
])("refusal %# names its cause", (events, cause) => expect(listed(calendar(events))).rejects.toThrow(cause));

test("a calendar that is cut off anywhere is refused", async () => {
  const text = calendar([DAILY, DAILY]).trimEnd();
  for (let length = 0; length < text.length; length += 7)
    await expect(listed(text.slice(0, length))).rejects.toThrow(/\/t:/);
});
