import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readAgentConfig } from "../../agent/config.ts";
import { defaultAgentConfig } from "../../agent/defaults.ts";
import { readCollectorConfig } from "../../collector/config.ts";
import { scratch } from "../support/core.ts";

function file(text) {
  const path = join(scratch(), "config.jsonc");
  writeFileSync(path, text);
  return path;
}

test("an empty config is the same as none", () => {
  expect(readAgentConfig(file("{}"))).toEqual(defaultAgentConfig);
});

test("a byte order mark, comments, Windows line ends, stray spaces and a trailing comma change nothing", () => {
  expect(readAgentConfig(file('\ufeff// lab\r\n{ "labels": { "room": " b12 ", }, }\r\n')).labels).toEqual({
    room: "b12",
  });
});

test.each([
  ['{\n  "lables": {}\n}', /config.jsonc:2:3: unknown key "lables"; did you mean "labels"\?/],
  ['{\n  "spool": { "keep": "1 day" }\n}', /:2:22: "keep": "1 day" is not a duration/],
  ['{ "aggregator": "no" }', /:1:17: "aggregator" must be true or false, not "no"/],
  ['{ "aggregator": true\n  "labels": {} }', /:2:3: a comma is missing/],
  ['{ "labels": {}, "labels": {} }', /:1:17: "labels" is given twice/],
  ['{ "labels": { "__proto__": "x" } }', /"__proto__" cannot be a key/],
  ["[".repeat(100_000), /:1:65: nesting is over the limit/],
  ["", /:1:1: a value is missing/],
])("a faulty file is refused with its place and cause: %#", (text, message) => {
  expect(() => readAgentConfig(file(text))).toThrow(message);
});

test("overlapping host ranges add up", () => {
  const nodes = { "n[1-2]": { protected: true, labels: { a: "1" } }, n2: { labels: { b: "2" } } };
  const config = readCollectorConfig(file(JSON.stringify({ nodes })));
  expect(config.nodes.get("n2")).toMatchObject({ protected: true, labels: { a: "1", b: "2" } });
  expect(config.nodes.get("n1").labels).toEqual({ a: "1" });
});

test.each([
  ['{ "timeZone": "Mars/Olympus" }', /:1:15: .*not a time zone/],
  ['{ "nodes": {\n "n[2-1]": {} } }', /:2:\d+: .*counts down/],
])("a faulty collector config is refused: %#", (text, message) => {
  expect(() => readCollectorConfig(file(text))).toThrow(message);
});
