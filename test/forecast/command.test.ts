import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/core.ts";
import { BIN } from "../support/daemons.ts";

function forecastOf(text, ...options) {
  const file = join(scratch(), "load.csv");
  writeFileSync(file, text);
  const command = [BIN, "forecast", file, "--json", ...options];
  return spawnSync(process.execPath, command, { encoding: "utf8" });
}

test.each([
  ["one number a line", "1\n2\n4\n"],
  ["a CSV's last column", "time;load\n2027-03-01;1\n2027-03-02;2,0\n2027-03-03;\n2027-03-04;4\n"],
  ["rows with the newest first", "time,load\n2027-03-03,4\n2027-03-02,2\n2027-03-01,1\n"],
  ["a named column", "Load,host\n1,a\n2,a\n4,a\n", "--column", "load"],
])("forecasts %s", (_, text, ...options) => {
  expect(JSON.parse(forecastOf(text, ...options).stdout)).toEqual({ alpha: 1, mse: 2.5, forecast: 4 });
});

test.each([
  ["", "there is no number in it"],
  ["load,host\n1,a\n", 'load.csv:1: the last column, "host", has no numbers; name the right one with --column'],
  ["1e200\n-1e200\n", "too large"],
])("refuses %j", (text, message) => {
  expect(forecastOf(text)).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(message) });
});
