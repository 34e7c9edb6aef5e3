import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { layOut } from "../../cli/terminal/table.ts";
import { widthOf } from "../../cli/terminal/width.ts";
import { frameOf, pageOf } from "../../cli/top/frame.ts";
import { afterKey, subscriptionOf } from "../../cli/top/state.ts";

const settings = { seed: 7, numRuns: 150 };
const columns = { NAME: (row) => row[0], STATE: (row) => row[1], NOTE: (row) => row[2] };
const linesOf = (rows, look) => {
  const table = layOut(rows, columns, look);
  return [...table.head, ...table.rows.flat()];
};
const awkward = ["a", "word ", " ", "서버", "🖥️", "👩‍👩‍👧", "e\u0301", "\u001B[2J", "\u009B", "\n", "\u202E", ","];
const text = fc.string({ unit: fc.constantFrom(...awkward), maxLength: 30, size: "max" });

test.each([
  ["web1", 4],
  ["서버", 4],
  ["ｗ", 2],
  ["e\u0301", 1],
  ["👩‍👩‍👧", 2],
  ["🇩🇪", 2],
  ["❤️", 2],
  ["₂…■", 3],
  ["\u200B", 0],
])("%s takes %i cells", (word, cells) => {
  expect(widthOf(word)).toBe(cells);
});

test("columns line up by cells, and a missing value is a dash", () => {
  expect(
    linesOf(
      [
        ["서버1", "up", ""],
        ["cafe\u0301", undefined, "x"],
      ],
      {},
    ),
  ).toEqual(["NAME   STATE  NOTE", "서버1  up", "cafe\u0301   -      x"]);
});

test("a narrow terminal wraps the longest column, and a very narrow one lists fields", () => {
  const rows = [["web1", "silent", "the host answers, but its agent does not"]];
  expect(linesOf(rows, { width: 40 })).toEqual([
    "NAME  STATE   NOTE",
    "web1  silent  the host answers, but its",
    "              agent does not",
  ]);
  expect(linesOf(rows, { width: 30 })).toEqual([
    "NAME   web1",
    "STATE  silent",
    "NOTE   the host answers, but",
    "       its agent does not",
    "",
  ]);
});

test("a table fits any terminal, loses no text, and has no control character but its own colours", () => {
  fc.assert(
    fc.property(
      fc.array(fc.tuple(text, fc.constant("down"), text), { minLength: 1, maxLength: 3 }),
      fc.integer({ min: 12, max: 120 }),
      (rows, width) => {
        const lines = linesOf(rows, { width });
        expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(width);
        expect(lines.join("")).not.toMatch(/[\p{Cc}\u202E]/u);
        expect(lines.join("").split("서").length).toBe(rows.join("").split("서").length);
        expect(linesOf(rows, { width, colour: true }).map(stripVTControlCharacters)).toEqual(lines);
      },
    ),
    settings,
  );
});

const choice = { fact: ["cpu.busyPercent"], sort: "attention", search: "", offset: 0, isTyping: false };
const summary = { time: 0, nodes: { up: 2 }, alerts: 0, proposals: 0, paused: false };
const nodeOf = (name, note, value?) => ({
  name,
  note,
  domain: name,
  role: "member",
  state: "up",
  facts: value ? { "cpu.busyPercent": { params: {}, value } } : {},
});

test("top fills any screen exactly, shows every node that it asked for, and keeps names as text", () => {
  const size = fc.record({ columns: fc.integer({ min: 24, max: 200 }), rows: fc.integer({ min: 6, max: 40 }) });
  fc.assert(
    fc.property(size, text, fc.integer({ min: 1, max: 40 }), (size, words, count) => {
      const groups = Array.from({ length: count }, () => ({ name: words, size: 1, up: 1, attention: 0 }));
      const nodes = groups.slice(0, pageOf(size, { groups })).map((_, at) => nodeOf(`n${at}`, words, 50));
      const sight = {
        summary,
        nodes,
        groups,
        offset: 0,
        total: count,
        events: [{ time: "2027-01-01T00:00:00Z", message: words }],
      };
      const lines = frameOf(sight as never, { ...choice, group: "domain", search: words }, size, false);
      expect(lines).toHaveLength(size.rows);
      expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(size.columns);
      expect(lines.join("")).not.toMatch(/\p{Cc}/u);
      expect(lines.filter((line) => /^n\d+ /.test(line))).toHaveLength(nodes.length);
    }),
    { ...settings, numRuns: 40 },
  );
});

test("top shows a missing reading as missing, and says when what it shows is old", () => {
  const sight = {
    summary,
    nodes: [nodeOf("a", "", 62), nodeOf("b", "")],
    groups: [],
    offset: 0,
    total: 2,
    events: [],
    outage: "gone",
  };
  const [status, , , a, b] = frameOf(sight as never, choice, { columns: 80, rows: 10 }, false);
  expect(status).toMatch(/^DISCONNECTED, showing \d\d:\d\d:00; trying again: gone$/);
  expect([a, b]).toEqual(["a     up     ■■■··  62%", "b     up              -"]);
});

test("top's keys search, sort, group and scroll within the list", () => {
  const after = (...keys) =>
    keys.reduce(
      (now, key) =>
        afterKey(
          now,
          key === "/" ? { sequence: key } : { name: key, sequence: key.length > 1 ? "\u001B" : key },
          25,
          10,
        ),
      choice,
    );
  expect(subscriptionOf(after("/", "s", "q", "x", "backspace", "return", "s", "s", "g"), 10).fleet).toMatchObject({
    search: "sq",
    sort: "cpu.busyPercent",
    descending: true,
    group: "domain",
  });
  expect([after("up"), after("pagedown"), after("end", "down"), after("end", "r")].map(({ offset }) => offset)).toEqual(
    [0, 10, 15, 0],
  );
  expect(after("/", "a", "escape")).toEqual(choice);
});
