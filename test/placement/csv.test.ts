import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLatencies } from "../../shared/placement/matrix-csv.ts";
import { scratch } from "../support/core.ts";
import { wakeherd } from "../support/daemons.ts";

const CLEAN = "host,a,b,c\na,0,0.25,1.5\nb,0.25,0,\nc,1.5,,0\n";

function saved(text) {
  const file = join(scratch(), "ms.csv");
  writeFileSync(file, text);
  return file;
}

function read(text) {
  const { names, graph } = readLatencies(saved(text));
  return { names, pairs: [1, 2, 5].map((cell) => graph.latency[cell]) };
}

test.each(
  Object.entries({
    clean: CLEAN,
    "an empty corner": CLEAN.replace("host", ""),
    "R's, with quotes and no corner": '"a","b","c"\n"a",0,0.25,1.5\n"b",0.25,0,NA\n"c",1.5,NA,0\n',
    "a German spreadsheet's": "\uFEFFLatenz, in ms\r\n\r\n;a;b;c\r\na;0;0,25;1,5\r\nb;0,25;0;\r\nc;1,5;;0\r\n;;;\r\n",
    "decimal commas in quotes": ',a,b,c\na,0,"0,25","1,5"\nb,"0,25",0,\nc,"1,5",,0\n',
    "tabs, units and words": "\tA\tB\tC\na\t-\t0.25 ms\t1.5ms\nb\t0.25\t-\ttimeout\nc\t1.5\tinf\t-\n",
    "rows in another order": "host, a, b, c\nc, 1.5, , 0\na, 0, 0.25, 1.5\nb, 0.25, 0, \n",
    "the lower half": ",a,b,c\na,0\nb,0.25,0\nc,1.5,,0\n",
    "the upper half": ",a,b,c\na,,0.25,1.5\nb,,,\nc,,,\n",
    "directions that differ, and one that fails": ",a,b,c\na,0,0.1,1.5\nb,0.25,0,0.1\nc,1,,0\n",
    "a margin, remarks and a total":
      ",,a,b,c,Note\n,a,0,0.25,1.5,new\n,b,0.25,0,,\n,c,1.5,,0,\n,Total,1.75,0.25,1.5,\n",
  }),
)("reads a matrix: %s", (_, text) => {
  expect(read(text)).toEqual({ names: ["a", "b", "c"], pairs: [0.25, 1.5, Infinity] });
});

test("hosts may be named by numbers", () => {
  expect(read(",1,2,3\n1,0,2,3\n2,2,0,1\n3,3,1,0\n")).toEqual({ names: ["1", "2", "3"], pairs: [2, 3, 1] });
});

test.each([
  ["", "no row names the hosts"],
  [CLEAN.replace("0.25", "fast"), ':2: "fast" is not a number'],
  [CLEAN.replace("0.25", "-1"), ":2: -1 is no latency"],
  [CLEAN.replace("0.25", "0,25"), ":2: this row has more cells than the header"],
  [CLEAN.replace("\nc,", "\nd,"), ':1: no row begins with "c"'],
  [`${CLEAN}d,1,1,1\n`, ':5: no column is named "d"'],
  [`${CLEAN}a,0,1,1\n`, ':5: "a" has a row on line 2 already'],
  [";a;b\na;0;1.234\nb;1.234;0\n", ':2: "1.234" could have decimals or thousands'],
])("refuses %j", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("the command prints a hostfile or JSON, and refuses where no clique is large enough", async () => {
  const place = (...words) => wakeherd(["place", "--latency", saved(CLEAN), "--hosts", ...words]);
  const [file, json, none] = await Promise.all([
    place("2", "--slots", "8"),
    place("2", "--nodes", "c,a", "--json"),
    place("3"),
  ]);
  expect(file.stdout).toMatch(/^# The worst pair is 0.25 ms apart. Exact: .*\na slots=8\nb slots=8\n$/);
  expect(JSON.parse(json.stdout)).toMatchObject({ hosts: ["c", "a"], worstLatencyMs: 1.5, exact: true });
  expect(none).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("no 3 of the 3 hosts can all") });
});
