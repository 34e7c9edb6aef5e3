// One awkward text, put wherever a user or a node can put text, and followed through real daemons to where it is shown.
// Mail, commands and the page in a browser have such tests beside their subjects.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, expect, test } from "vitest";
import { endpoint } from "../../cli/client.ts";
import { BLANK } from "../../collector/timetable/editing/blank-class.ts";
import { installPath } from "../../shared/install.ts";
import { JOB_USER } from "../queue/account.ts";
import { LoopbackFleet, removeFolder, until, wakeherd } from "../support/daemons.ts";

const ODD = '=odd\u001B[2J\u009B\u202E;@x "a\\b",<i>$(id)\nforged 1';
/** The same within the 15 bytes of a process's name. */
const PROCESS = "=odd\u001B[2J\u009B;@x";
const OBEYED = /[^\P{Cc}\n]|\u202E/u;
const AS_TERMINAL = "--import=data:text/javascript,process.stdout.isTTY=true";

let fleet, folder;

function write(path, content) {
  mkdirSync(join(folder, path, ".."), { recursive: true });
  writeFileSync(join(folder, path), content);
}

const rawAnswer = (path) =>
  new Promise((resolve, reject) => {
    const { url, socketPath, release } = endpoint({ data: fleet.data }, path);
    request(url, { socketPath }, (response) => resolve(text(response)))
      .on("error", reject)
      .on("close", release)
      .end();
  });

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "wakeherd-text-"));
  write("prom/a.prom", `seen{note="${ODD.replaceAll(/["\\]/g, "\\$&").replace("\n", "\\n")}"} 1\n`);
  write("proc/7/stat", `7 (${PROCESS}) S 1 7 7 0 -1 0 0 0 0 0 5 5 0 0 20 0 1 0 100 4096000 1000 0\n`);
  const conditions = { all: [{ fact: "metric.value", params: { metric: "seen" }, operator: "equal", value: 1 }] };
  fleet = await LoopbackFleet.start({
    config: {
      timeZone: "UTC",
      nodes: { n: { cores: 1 } },
      pools: { p: { nodes: "n", keepAwake: 1 } },
      workers: { box: { pool: "p" } },
    },
    rules: { "a.json": { level: "alarm", description: ODD, conditions, event: { type: "notify" } } },
  });
  const config = {
    labels: { note: ODD, constructor: "c" },
    probes: ["processes", "checks"],
    periods: { processes: "1s" },
    checks: {
      file: { textfile: join(folder, "prom"), every: "1s" },
      plugin: { plugin: ["sh", "-c", 'printf %s "$0"; exit 2', ODD], every: "1s", failures: 1 },
    },
    jobs: { workers: ["box"], user: JOB_USER },
  };
  await fleet.join(["n"], { config, domain: "=odd;@x", flags: ["--procfs", join(folder, "proc")] });
  const job = { worker: "box", estimate: "1s", command: ["printf", "%s", ODD] };
  await until("the job is admitted", () => fleet.api("/jobs", { body: job }));
  await until("the job has run", async () => (await fleet.api("/jobs/1")).state === "succeeded");
  await until("the alert fires", async () => (await fleet.api("/alerts")).some(({ state }) => state === "firing"));
  await until("the process is seen", async () => (await fleet.api("/query?fact=process.memoryBytes")).length > 0);
  const form = { ...BLANK, title: ODD, room: ODD, date: "2097-03-04", start: "09:00", end: "10:00" };
  await fleet.api("/classes", { body: { pool: "p", class: form } });
  await fleet.api("/acks", { body: { rule: "a", comment: ODD } });
  await fleet.api("/actions", { body: { nodes: "n", action: { type: "cordon", reason: ODD } } });
  await fleet.api("/silences", { body: { nodes: "n", for: "1h", reason: ODD } });
  await fleet.api("/gate/pause", { body: { reason: ODD } });
});
afterAll(async () => {
  await fleet?.end();
  await removeFolder(folder);
});

test.each([
  "node show n",
  "node processes n",
  "alerts",
  "events",
  "classes list p --from 2097-03-04",
  "jobs output 1",
  "query metric.value --csv",
  "nodes --json",
])("wakeherd %s gives a terminal nothing to obey", async (line) => {
  const env = { ...process.env, NODE_OPTIONS: AS_TERMINAL, TERM: "dumb", NO_COLOR: "1", WAKEHERD_DATA: fleet.data };
  const shown = await until("it shows the text", async () => {
    const { stdout, stderr } = await wakeherd(line.split(" "), { env });
    return stdout.includes("=odd") && stdout + stderr;
  });
  expect(shown).not.toMatch(OBEYED);
});

test.each([",", ";"])("a spreadsheet that splits at %s finds no formula in an export", async (delimiter) => {
  const csv = await rawAnswer("api/query?fact=process.memoryBytes&aggregate=max&by=domain,param,label:note&format=csv");
  const cells = parse(csv, { delimiter, relax_quotes: true, relax_column_count: true }).flat();
  expect(cells.join()).toContain("=odd");
  expect(cells.filter((cell) => /^\s*[=+\-@]/.test(cell))).toEqual([]);
});

test("Prometheus reads each label back as it was given, and no line that a label made", async () => {
  const page = await until("the node reports", () => rawAnswer("metrics").then((all) => /^seen/m.test(all) && all));
  const lines = page.split("\n").filter((line) => line && !line.startsWith("#"));
  const sample = /^[\w:]+(\{(\w+="([^"\\]|\\["\\n])*",?)*\})? \S+( \d+)?$/;
  expect(lines.filter((line) => !sample.test(line) || line.startsWith("forged"))).toEqual([]);
  const notes = lines.flatMap((line) => /note="((?:[^"\\]|\\.)*)"/.exec(line)?.[1] ?? []);
  const unescaped = notes.map((note) => note.replaceAll(/\\(.)/g, (_, mark) => (mark === "n" ? "\n" : mark)));
  expect(unescaped).toEqual([ODD, ODD]);
});

test("the page has no way to turn text into markup", () => {
  const web = installPath("collector/web");
  const sources = readdirSync(web, { recursive: true, encoding: "utf8" }).filter((file) => /\.tsx?$/.test(file));
  const sink = /(inner|outer|Adjacent)HTML|srcdoc|document\.write|DOMParser|ContextualFragment/i;
  expect(sources).toContain("main.tsx");
  expect(sources.filter((file) => sink.test(readFileSync(join(web, file), "utf8")))).toEqual([]);
});
