import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { reachedBy } from "../cli/parse-only.ts";
import { commandsIn, faultInMention, mayRun } from "./command-examples.ts";
import { jsonChecker, valuesIn } from "./json-examples.ts";
import { blocks, pages } from "./manual.ts";
import { Stage } from "./stage.ts";

let stage, faultInJson;
const ran = new Set();

beforeAll(async () => {
  stage = await Stage.start();
  faultInJson = jsonChecker(stage);
});

afterAll(() => stage?.end());

function checkJson(text) {
  const faults = valuesIn(text).flatMap((value) => faultInJson(value) ?? []);
  if (faults.length > 0) throw new Error(`it is none of Wakeherd's formats;\n${faults.join("\n")}`);
}

function checkShell(text) {
  const { status, stderr } = spawnSync("bash", ["-n"], { input: text, encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
}

async function checkCsv(text) {
  writeFileSync(join(stage.folder, "example.csv"), text);
  const asTimetable = ["timetable", "example.csv", "--from", "2027-03-01", "--to", "2027-04-01"];
  await stage.run(text.startsWith("host,") ? ["place", "--hosts", "2", "--latency", "example.csv"] : asTimetable);
}

/** Prose, output, and the files of other programs, in which only the `wakeherd` commands are checked. */
function checkPlain(text) {
  if (/^\s*(\{\s*"|\[\s*\{|"\w+":)/.test(text)) throw new Error("it looks like JSON, so mark it as json or jsonc");
}

const LANGUAGES = {
  json: checkJson,
  jsonc: checkJson,
  sh: checkShell,
  csv: checkCsv,
  yaml: parseYaml,
  js: (text) => transformSync(text, { loader: "js" }),
  ts: (text) => transformSync(text, { loader: "ts" }),
  ...Object.fromEntries(["", "text", "console", "ini", "nginx", "dockerfile"].map((name) => [name, checkPlain])),
};

async function checkCommand(args, folder) {
  await reachedBy(args).catch((error) => {
    // --help and --version end the parser too.
    if (error.exitCode !== 0) throw error;
  });
  // Some, such as making a token with a name, work only once.
  if (!mayRun(args) || ran.has(args.join(" "))) return;
  ran.add(args.join(" "));
  const { status, output } = await stage.run(args, folder);
  // These two say with their status what they think of the fleet.
  if (status !== 0 && args[0] !== "doctor" && !args.includes("--dry-run")) throw new Error(output);
}

/** What is wrong with a block. */
async function faultsIn(block) {
  const faults = [];
  const attempt = async (subject, check) => {
    try {
      await check();
    } catch (error) {
      faults.push(`${subject}: ${error.message}`);
    }
  };
  const check = LANGUAGES[block.language];
  if (!check) return [`nothing checks "${block.language}"; add it to LANGUAGES in test/docs/examples.test.ts`];
  await attempt("the block", () => check(block.text));
  const folder = /^cd (examples\/\S+)/m.exec(block.text)?.[1];
  for (const args of commandsIn(block)) await attempt(`wakeherd ${args.join(" ")}`, () => checkCommand(args, folder));
  return faults;
}

test.each(blocks.map((block) => [block.place, block]))("%s", async (_, block) => {
  expect(await faultsIn(block)).toEqual([]);
});

test("the commands and options that the text mentions exist", async () => {
  const mentions = pages.flatMap((page) => page.spans).filter(({ text }) => /^(sudo )?wakeherd /.test(text));
  const faults = [];
  for (const { place, text } of mentions) {
    const fault = await faultInMention(text);
    if (fault) faults.push({ place, text, fault });
  }
  expect(mentions.length).toBeGreaterThan(50);
  expect(faults).toEqual([]);
});

describe("the check itself", () => {
  const rule = (fact) =>
    JSON.stringify({ conditions: { all: [{ fact, operator: "equal", value: 1 }] }, event: { type: "notify" } });

  test.each([
    ["jsonc", '{ "power": { "wolPrt": 9 } }', /unknown key "wolPrt"/],
    ["jsonc", '"idleAfter": "5 minutes"', /none of Wakeherd's formats/],
    ["jsonc", rule("load.once"), /load\.once/],
    ["json", '{ "topic": "fleet", "count": 3 }', /count is not in a real one/],
    ["json", '{ "healthy": "yes", "checks": [] }', /none of Wakeherd's formats/],
    ["", '{ "port": 1 }', /mark it as json/],
    ["toml", "port = 1", /nothing checks "toml"/],
    ["sh", "sudo wakeherd nodes --sorted cpu | head", /unknown option/],
    ["sh", "TOKEN=$(wakeherd token make)", /wakeherd token make: error/],
    ["yaml", "runcmd:\n  - wakeherd shutdwn lab01", /unknown command/],
    ["sh", "wakeherd query cpu.busy --node web1", /cpu\.busy/],
    ["csv", "day,start\nMonday,09:00\n", /end/],
  ])("refuses the %s block %j", async (language, text, cause) => {
    expect(await faultsIn({ language, text })).toEqual([expect.stringMatching(cause)]);
  });

  test("refuses a mention of what does not exist", async () => {
    expect(await faultInMention("wakeherd rules chek PATH")).toBe('there is no command "chek"');
    expect(await faultInMention("wakeherd ack [--al]")).toBe("there is no option --al");
  });

  test("runs nothing that would switch or reach a host", () => {
    const lines = ["wake a", "shutdown a", "rollout a --dry-run", "agent --data d", "timetable https://a.test/x.ics"];
    expect(lines.filter((line) => mayRun(line.split(" ")))).toEqual([]);
    expect(() => mayRun(["selfdestruct"])).toThrow("RUN or PARSE_ONLY");
    expect(blocks.flatMap(commandsIn).filter(mayRun).length).toBeGreaterThan(40);
  });
});
