import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replayCsv } from "../../cli/rules/replay-csv.ts";
import { readCsv } from "../../shared/csv.ts";
import { scratch } from "../support/core.ts";
import { compile, leaf, rule } from "./rig.ts";

const busy = leaf("cpu.busyPercent", "greaterThan", 80);
const held = rule(busy, { for: "5m", clear: { all: [leaf("cpu.busyPercent", "lessThan", 70)] } });

/** Each row starts with its minute. The result is such as "5 firing". */
async function replay(rules, header, ...rows) {
  const file = join(scratch(), "a.csv");
  const lines = rows.map((row) =>
    row.replace(/^\d+/, (minute) => new Date(Date.UTC(2027, 0, 1, 0, minute)).toISOString()),
  );
  writeFileSync(file, [`time,${header}`, ...lines].join("\n"));
  const { transitions } = await replayCsv(compile(rules), readCsv(file));
  return transitions.map(({ time, state, instance }) =>
    [(time - Date.UTC(2027, 0, 1)) / 60_000, state, ...Object.values(instance)].join(" "),
  );
}

test("rows are consecutive samples however far apart, whichever way the list runs", async () => {
  const rows = ["0,85", "4,85", "5,85", "6,75", "7,60", "8,90", "600,90"];
  const expected = ["5 firing", "7 resolved", "600 firing"];
  expect(await replay(held, "cpu.busyPercent", ...rows)).toEqual(expected);
  expect(await replay(held, "VALUE", ...rows.toReversed())).toEqual(expected);
});

test("an empty cell breaks a hold, and neither resolves nor fires again", async () => {
  expect(
    await replay(held, "CPU.busypercent,note", "0,85,a", "3,,b", "5,85,", "10,85,", "15,,", "20,85,", "25,,", "30,0,"),
  ).toEqual(["10 firing", "30 resolved"]);
});

test("a column names its instance, or stands for the one that the rule names", async () => {
  const full = leaf("filesystem.usedPercent", "greaterThan", 90);
  const header = 'filesystem.usedPercent[/],filesystem.usedPercent{mount="/home"}';
  expect(await replay(rule(full), header, "0,95,10", "1,10,95")).toEqual([
    "0 firing /",
    "1 resolved /",
    "1 firing /home",
  ]);
  const either = {
    any: [leaf("service.up", "equal", false, { name: "a" }), leaf("check.up", "equal", false, { name: "b" })],
  };
  expect(await replay(rule(either), "service.up", "0,TRUE", "1,false", "2,", "3,1")).toEqual([
    "1 firing",
    "3 resolved",
  ]);
  expect(await replay(rule(either), "service.up,check.up", "1,false,", "2,true,", "3,true,true")).toEqual([
    "1 firing",
    "3 resolved",
  ]);
});

test("windows, one fact against another, and a node's state are replayed", async () => {
  const average = rule({ ...busy, params: { average: "15m" } });
  expect(await replay(average, "cpu.busyPercent", "0,100", "5,100", "10,50", "15,80", "20,100")).toEqual([
    "10 firing",
    "15 resolved",
  ]);
  const rising = rule(leaf("load.one", "greaterThan", { fact: "load.five" }));
  expect(await replay(rising, "load.one,load.five", "0,1,2", "1,3,2", "2,3,3")).toEqual(["1 firing", "2 resolved"]);
  const down = rule(leaf("node.state", "equal", "down"), { for: "2m" });
  expect(await replay(down, "node.state", "0,down", "2,Down", "3,unknown", "4,", "5,up")).toEqual([
    "2 firing",
    "5 resolved",
  ]);
});

test.each([
  ["cpu.busyPercnt", ["0,1"], /a.csv:1: column "cpu.busyPercnt": .*did you mean "cpu.busyPercent"/],
  ["load.one", ["0,1"], /a.csv:1: no column is a fact that the rules read/],
  ["cpu.busyPercent,cpu.busyPercent", ["0,1,2"], /two columns/],
  ["cpu.busyPercent", ["0,1", "1,high"], /a.csv:3: "high" is not a number/],
  ["cpu.busyPercent", ["0,1", "9,1", "5,1", "10,1"], /a.csv:4: .* is out of order/],
])("a table with the columns %s and the rows %j is refused", async (header, rows, message) => {
  await expect(replay(held, header, ...rows)).rejects.toThrow(message);
});
