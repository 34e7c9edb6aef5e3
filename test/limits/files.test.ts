import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { scratch } from "../support/core.ts";
import { capped } from "./caps.ts";

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const repeated = (text, count) => Buffer.alloc(text.length * count, text);
const json = JSON.stringify;

const LEAF = { fact: "cpu.busyPercent", operator: "greaterThan", value: 90 };
const rule = (more) => ({ conditions: { all: [LEAF] }, event: { type: "notify" }, ...more });
const doubling = (at) => [`d${at}`, { all: at > 0 ? times(2, () => ({ condition: `d${at - 1}` })) : [LEAF] }];
const calendar = (count, repeat) => {
  const event = (at) =>
    `BEGIN:VEVENT\nUID:${at}\nDTSTART:20270301T080000Z\nDURATION:PT1H\nRRULE:${repeat}\nEND:VEVENT\n`;
  return `BEGIN:VCALENDAR\n${times(count, event).join("")}END:VCALENDAR\n`;
};

const YEARS = "--from 2027-03-01 --to 2076-03-01";
const SIMULATE = `simulate --from 2027-03-01 --to 2027-03-02 --config`;
const QUEUE = installPath("examples/queue/collector.jsonc");

test.for([
  ["an endless rule file", "rules check /dev/zero", undefined, "over the limit of 4 MiB"],
  ["an endless table", "forecast /dev/zero", undefined, "over the limit of 64 MiB"],
  ["an endless token", "agent --data d --address 127.0.0.9 --join-file /dev/zero", undefined, "limit of 4 MiB"],
  ["nesting", "rules check f.json", () => repeated('{"not":', 500_000), "nesting is over the limit of 64"],
  [
    "named conditions that double",
    "rules check f.json",
    () => json(rule({ define: Object.fromEntries(times(60, doubling)), conditions: { condition: "d59" } })),
    "over the limit of 500 conditions",
  ],
  [
    "two million faulty values",
    "rules check f.json",
    () => `{"conditions":{"all":[${"1,".repeat(2_000_000)}]}}`,
    "over the limit of 400,000 values",
  ],
  ["a range that multiplies", `query load.one --data d --node n${"[1-999]".repeat(9)}`, undefined, "over 100000 hosts"],
  [
    "a range of many pieces",
    `query load.one --data d --node n[1-100000]${"[1]".repeat(300)}`,
    undefined,
    "over 255 characters",
  ],
  [
    "labels",
    "agent --data d --address 127.0.0.9 --config f.json",
    () => json({ labels: Object.fromEntries(times(50_000, (at) => [`l${at}`, ""])) }),
    "more than 64 labels",
  ],
  ["short lines", "forecast f.csv", () => repeated("1\n", 8_000_000), "over the limit of 5 million lines"],
  ["empty cells", "forecast f.csv", () => repeated(`${",".repeat(9000)}1\n`, 4000), "limit of 32 million cells"],
  ["a matrix", "place --hosts 2 --latency f.csv", () => `,a\n${"a,1\n".repeat(4_000_000)}`, "over 3000 hosts"],
  [
    "a log that unpacks to gigabytes",
    `${SIMULATE} ${QUEUE} --jobs f.gz`,
    () => Buffer.concat(Array(4000).fill(gzipSync(Buffer.alloc(2 ** 20, "1")))),
    "unpacked, it is over the limit of 500 MiB",
  ],
  [
    "rows of classes",
    `timetable f.csv ${YEARS}`,
    () => `day,start,end\n${"mon,9,10\n".repeat(3_000_000)}`,
    "over the limit of 200000 rows",
  ],
  [
    "a class every minute",
    `timetable f.ics ${YEARS}`,
    () => calendar(1, `FREQ=HOURLY;BYMINUTE=${times(60, String).join()}`),
    "96 starts",
  ],
  [
    "classes that never come",
    `timetable f.ics ${YEARS}`,
    () => calendar(3000, "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"),
    "over the limit of 50 million days",
  ],
])("%s: a refusal within the caps", async ([, line, content, cause]) => {
  const [cwd, args] = [scratch(), line.split(" ")];
  if (content)
    writeFileSync(
      join(
        cwd,
        args.find((word) => word.startsWith("f.")),
      ),
      content(),
    );
  const { status, said } = await capped(args, { cwd });
  expect(said.slice(0, 3000)).toContain(cause);
  expect([1, 2]).toContain(status);
});

test("500 rules may each name the same 100,000 nodes", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "f.json"), json(times(500, () => rule({ select: { nodes: "n[1-100000]" } }))));
  expect(await capped(["rules", "check", "f.json"], { cwd })).toMatchObject({ status: 0 });
});
