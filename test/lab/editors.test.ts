import { randomInt } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LoopbackFleet, until, wakeherd } from "../support/daemons.ts";
import { openView } from "./browser.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const RULE = `// Kept by hand.\r
{\r
  "name": "in-use",\r
  "conditions": { "all": [{ "fact": "memory.usedPercent", "operator": "greaterThan", "value": 0 }] },\r
  "message": "${MARKUP} on {node}",\r
  "event": { "type": "run", "params": { "command": "mark" } },\r
}\r
`;
const TIMETABLE = `day,start,end,title,seats\nMonday,09:00,11:00,${MARKUP},1\n`;

const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
const [timetable, mark] = [join(folder, "week.csv"), join(folder, "mark")];
let fleet, view, page;

beforeAll(async () => {
  writeFileSync(timetable, TIMETABLE);
  const config = {
    view: { listen: `127.${randomInt(1, 255)}.${randomInt(0, 255)}.254:7411` },
    timeZone: "Asia/Seoul",
    nodes: { a: { watts: { idle: 50 } } },
    // The node is this machine, so it must never count as idle.
    pools: { lab: { nodes: "a", timetable, keepAwake: 1 } },
  };
  fleet = await LoopbackFleet.start({ config, rules: { "memory.json": RULE } });
  await fleet.join(["a"], { config: { commands: { mark: { run: ["touch", mark] } } } });
  view = await openView((await fleet.cli("login")).url, { timezoneId: "America/Los_Angeles" });
  ({ page } = view);
}, 120_000);

afterAll(async () => {
  await view?.close();
  await fleet?.end();
  rmSync(folder, { recursive: true });
});

/** Everything is done by keyboard. */
const press = (name, within = page) =>
  within.getByRole("button", { name, exact: typeof name === "string" }).press("Enter");
const shown = (text) => page.getByText(text).first().waitFor();
const dialog = () => page.getByRole("dialog");
async function submit(name) {
  await press(name, dialog());
  await dialog().waitFor({ state: "detached" });
}

test("a rule is edited with completion, previewed, merged with a change by hand, and raised to act", async () => {
  const file = join(fleet.rules, "memory.json");
  const scripts = () => page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name).join()");
  await view.show("/rules");
  await shown("1 firing");
  expect(await view.faults()).toEqual([]);
  expect(await scripts()).not.toContain("/editor-");
  await page.getByRole("link", { name: "in-use" }).press("Enter");
  const editor = page.getByRole("textbox", { name: "Text of memory.json" });
  await editor.focus();
  expect(await scripts()).toContain("/editor-");

  for (const key of ["Control+Home", "ArrowDown", "End", "Enter"]) await page.keyboard.press(key);
  const pick = async (typed, option) => {
    await page.keyboard.type(typed);
    await until(`${option} is offered`, async () => {
      await page.keyboard.press("Control+Space");
      // The list takes no Enter while it is being made anew.
      await page
        .locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)")
        .getByRole("option", { name: option, selected: true })
        .waitFor({ timeout: 2000 });
      return true;
    });
    await page.keyboard.press("Enter");
  };
  await pick("lev", "level");
  await pick("ala", "alarm");
  await shown("a comma is missing");
  expect(await view.faults()).toEqual([]);
  await page.keyboard.type(",");
  await shown("no faults");
  await until(
    "history has its readings",
    async () => (await fleet.api("/rules/replay", { body: { rule: "in-use" } })).length,
  );
  await press("Preview");
  await shown("It would have fired 1 time on 1 node");
  await page
    .getByRole("list", { name: /preview/ })
    .getByText(MARKUP)
    .waitFor();

  writeFileSync(file, `${RULE}// Added meanwhile.\r\n`);
  await shown("+ // Added meanwhile.");
  expect(await view.faults()).toEqual([]);
  page.once("dialog", (question) => question.accept());
  await page.reload();
  await press("Keep both changes");
  await editor.press("Control+s");
  await shown("memory.json is saved");
  const saved = `${RULE.replace("{\r\n", '{\r\n  "level": "alarm",\r\n')}// Added meanwhile.\r\n`;
  expect(readFileSync(file, "utf8")).toBe(saved);

  await view.show("/rules");
  // The answer is that of one moment, at which a busy machine's heartbeat may be late.
  await until("the gate would let it pass", async () => {
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "alarm", pressed: true }).focus();
    for (const key of ["ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await dialog().waitFor();
    return dialog()
      .getByRole("row", { name: /^a .* run mark passes$/ })
      .isVisible();
  });
  expect([await view.faults(), readFileSync(file, "utf8"), existsSync(mark)]).toEqual([[], saved, false]);
  await submit("Save and act");
  await until("the rule has acted", () => existsSync(mark));
  expect(readFileSync(file, "utf8")).toBe(saved.replace("alarm", "act"));

  await press("New file");
  await page.keyboard.type("web/new");
  await submit("Open the editor");
  await press("Save");
  await shown("web/new.json is saved");
  expect((await fleet.api("/rules")).rules.map(({ name }) => name)).toEqual(["in-use", "web/new"]);
  await press("Delete");
  await submit("Delete");
  expect([existsSync(join(fleet.rules, "web/new.json")), view.errors]).toEqual([false, []]);
}, 180_000);

test("classes are entered, changed, deleted and imported by the pool's clock, and steer the pool", async () => {
  const week = async () =>
    (await fleet.api("/classes", { query: { pool: "lab", from: "2041-03-04" } })).classes.map(
      ({ start, title }) => `${start.slice(5, 16)} ${title}`,
    );
  const field = (label) => dialog().getByLabel(label, { exact: true });
  await view.show("/power/lab?week=2041-03-06");
  await page.getByRole("group", { name: "Mon 4 Mar" }).getByText("09:00–11:00").waitFor();

  await press("Add a class on Tue 5 Mar");
  await page.keyboard.type("Compilers");
  await field("Start").fill("14:00");
  await field("End").fill("16:00");
  await field("Repeats").press("ArrowDown");
  await field("Thu").press("Space");
  expect(await view.faults()).toEqual([]);
  await submit("Add");
  await press(/^Compilers Thu/);
  await field("Start").fill("15:00");
  await submit("Save");
  await press(/^<img/);
  await press("Delete…");
  await field("The whole series").press("Space");
  await submit("Delete");
  expect(await week()).toEqual(["03-05T05:00 Compilers", "03-07T06:00 Compilers"]);
  await press(/^Undo: deleted the series/);
  await submit("Undo");
  expect([(await week())[0], readFileSync(timetable, "utf8")]).toEqual([`03-04T00:00 ${MARKUP}`, TIMETABLE]);

  await press("Import");
  const buffer = Buffer.from("\ufeffday\tstart\tend\ttitle\ndaily\t00:00\t24:00\tÜbung\n", "utf16le");
  await field("File").setInputFiles({ name: "open.csv", mimeType: "text/csv", buffer });
  await shown("1 class to add");
  expect([await view.faults(), (await week()).length]).toEqual([[], 3]);
  await submit("Import");
  await page.locator('[data-code="class"]').getByText("Übung").waitFor();
  await page
    .getByRole("region", { name: "Energy" })
    .locator("header")
    .getByText(/used \d/)
    .waitFor();
  expect(await view.faults()).toEqual([]);
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.evaluate("document.documentElement.scrollWidth <= innerWidth")).toBe(true);
}, 180_000);

test("the commands do the same from another host", async () => {
  const { token } = await fleet.cli("api-token", "create", "remote", "--role", "admin");
  const env = { ...process.env, WAKEHERD_URL: new URL(page.url()).origin, WAKEHERD_API_TOKEN: token, VISUAL: "" };
  const run = (line, more = {}) => wakeherd(line.split(" "), { env: { ...env, ...more } });
  const own = join(folder, "own.json");
  writeFileSync(own, RULE.replace("in-use", "own"));
  expect((await run(`rules save own.json ${own}`)).status).toBe(0);
  const refused = await run("rules edit own.json", { EDITOR: "sed -i s/usedPercent/used/" });
  const kept = /rules save own.json (\S+)\/own.json/.exec(refused.stderr)[1];
  expect([refused.status, readFileSync(join(kept, "own.json"), "utf8")]).toEqual([
    1,
    expect.stringContaining('"memory.used"'),
  ]);
  rmSync(kept, { recursive: true });
  expect(await run("rules level own act")).toMatchObject({ status: 1, stdout: expect.stringContaining("run mark") });

  await run(
    "classes add lab --date 2040-01-02 --repeat tue --until 2040-01-31 --start 2pm --end 15:00 --seats 1 --title Exam",
  );
  const exams = async () =>
    JSON.parse((await run("classes list lab --from 2040-01-03 --days 8 --json")).stdout).classes.filter(
      ({ title }) => title === "Exam",
    );
  await run(`classes edit lab ${(await exams())[0].id} --series --seats all`);
  expect(await exams()).toMatchObject([{ localStart: "2040-01-03T14:00", seats: null }, { seats: null }]);
  expect((await fleet.api("/classes/changes", { query: { pool: "lab" } }))[0].by).toContain("remote");
}, 180_000);
