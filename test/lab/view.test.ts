// One collector and one browser serve these tests, in order.
import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { openView } from "./browser.ts";
import { locatorsOn } from "./locators.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const isDown = (name) => ({ all: [{ fact: "service.up", params: { name }, operator: "equal", value: false }] });
const rules = {
  "sleeper.json": {
    name: "sleeper-down",
    level: "advise",
    message: `${MARKUP} on {node}`,
    conditions: isDown("sleeper"),
    event: { type: "restart", params: { service: "sleeper" } },
  },
  "dreamer.json": { name: "dreamer-down", level: "warn", conditions: isDown("dreamer"), event: { type: "notify" } },
};

let fleet, view, page, link, a;

beforeAll(async () => {
  // A fixed port on an address of its own, so that the view is in the same place after a restart.
  const listen = `127.${randomInt(1, 255)}.${randomInt(0, 255)}.254:7411`;
  fleet = await LoopbackFleet.start({ config: { view: { listen } }, rules });
  link = await newLink();
  view = await openView(link);
  page = view.page;
});

afterAll(async () => {
  await view?.close();
  await fleet?.end();
});

const newLink = async () => (await fleet.api("/login-links", { method: "POST" })).url;
const { shown, gone, button, anchor, region, dialog, submit } = locatorsOn(() => page);
const rows = () =>
  page
    .locator(".fleet [role=rowgroup] > *")
    .evaluateAll((all) => all.map(({ dataset }) => dataset.node ?? `${dataset.group}:`));
const pidFile = (service) => join(fleet.folder, `${service}.pid`);
const kill = (service) => process.kill(Number(readFileSync(pidFile(service), "utf8")), "SIGKILL");
const service = (name, more) => ({
  pidFile: pidFile(name),
  restart: ["/bin/sh", "-c", 'echo $$ >"$0"; exec sleep 600', pidFile(name)],
  ...more,
});

/** Live readings alone never make up for `undrawn` ones: only loading history does. */
function cpuChart(nodes) {
  const stored = async () =>
    (await fleet.api("/query", { query: { fact: "cpu.busyPercent", nodes, since: "4m" } }))[0]?.points.length;
  const points = async () => Number(await region("CPU").locator("[data-points]").getAttribute("data-points"));
  return { stored, points, undrawn: async () => (await stored()) - (await points()) };
}

test("an empty fleet shows the command that adds a node, and nodes appear as they join", async () => {
  await button("Create a join token").click();
  const token = /t=([^;]+)/.exec(await page.getByText(/--pinnedpubkey/).textContent())[1];
  const services = { sleeper: service("sleeper"), dreamer: service("dreamer", { dependsOn: ["sleeper"] }) };
  [a] = await fleet.join(["a", "b"], (name) => ({ domain: "lab", token, config: name === "b" && { services } }));
  await fleet.join(["c"], { domain: "annex" });
  await shown('[data-node="a"][data-state="up"][data-role="aggregator"]');
  for (const column of ["cpu", "memory", "disk"]) await shown(`[data-node="c"] .${column}:has-text("%")`);
  expect(page.url()).not.toContain("login");
});

test("the table searches, labels a selection, groups, and takes any fact, all of which its address keeps", async () => {
  await anchor("Node").click();
  await page.keyboard.press("/");
  await page.keyboard.type("domain=lab memory>0");
  await expect.poll(rows).toEqual(["a", "b"]);
  await page.getByRole("checkbox", { name: "Select all that match" }).press("Space");
  await button("More").click();
  await button("Label…").click();
  await dialog().getByLabel("Label", { exact: true }).fill("room");
  await dialog().getByLabel("Value").fill(MARKUP);
  await submit("Save");
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Group by").selectOption("label:room");
  await expect.poll(rows).toEqual([`${MARKUP}:`, "a", "b", "undefined:", "c"]);

  await page.getByLabel("Group by").selectOption("domain");
  await shown('[data-group="lab"]:has-text("aggregator a, then b")');
  await button("Columns").click();
  await button("Add a fact…").click();
  await page.keyboard.type("memory.totalBytes");
  await page.keyboard.press("Enter");
  await shown('[data-node="c"] .other:has-text("iB")');
  expect(await view.faults()).toEqual([]);
  await page.reload();
  await shown('[data-node="c"] .other:has-text("iB")');
  await expect.poll(rows).toEqual(["annex:", "c", "lab:", "a", "b"]);
});

test("changes to the address that follow each other at once all hold", async () => {
  await view.show("/");
  await shown('[aria-sort]:has-text("State")');
  await page.evaluate(`{
    const enter = (selector, value, type) =>
      Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event(type));
    document.querySelector(".headings .name a").click();
    enter('[aria-label="Group by"]', "role", "change");
    enter("[type=search]", "lab", "input");
  }`);
  expect(await page.evaluate("location.hash")).toBe("#/?sort=name&group=role&search=lab");
});

test("the heat map works by keyboard, and an action on its selection shows what the gate will say", async () => {
  await view.show("/?view=map&group=domain");
  await shown('.map[data-cells="3"]');
  for (const key of ["Home", "ArrowDown", "Space", "ArrowRight", "Space"]) await page.locator(".map").press(key);
  await expect.poll(() => page.locator(".map [role=status]").textContent()).toMatch(/^b: .*, selected$/);
  expect(await view.faults()).toEqual([]);
  for (const name of ["sleeper", "dreamer"]) {
    await button("More").click();
    await button("Start a service…").click();
    await page.keyboard.type(name);
    await shown(`[data-fate="goes ahead"]:has-text("would start ${name} now") strong:text-is("b")`);
    await shown('[data-fate="refused"] strong:text-is("a")');
    expect((await fleet.api("/actions")).filter(({ action, target }) => action === "start" && target === name)).toEqual(
      [],
    );
    await submit("Start");
    await page
      .getByRole("alert")
      .filter({ hasText: "Not done on a" })
      .filter({ hasText: name })
      .getByRole("button")
      .click();
  }
  await page.locator(".map").press("End");
  await page.keyboard.press("Enter");
  await shown('[data-service="sleeper"]:has-text("running")');
  await shown('[data-service="dreamer"]:has-text("running")');
});

test("a node's charts fill from history, go on live, share a cursor, zoom, and name what happened", async () => {
  const { stored, points, undrawn } = cpuChart("b");
  await until("b has some history", async () => (await stored()) >= 4);
  await expect.poll(undrawn).toBeLessThanOrEqual(0);
  const seeded = await points();
  await expect.poll(points).toBeGreaterThan(seeded);
  await expect.poll(() => page.locator('[data-fact="forecast"] strong').textContent()).toMatch(/\d/);
  await region("Inventory").getByText("Kernel").waitFor();
  await region("Processes").getByRole("cell", { name: /iB/ }).first().waitFor();
  expect(await view.faults()).toEqual([]);

  const at = Date.parse((await fleet.api("/actions", { query: { nodes: "b" } })).at(-1).time);
  await view.show(`/nodes/b?from=${at - 60_000}&to=${at + 60_000}`);
  const plot = region("CPU").locator(".u-over");
  await plot.hover();
  await region("CPU")
    .getByText(/start dreamer on b: asked by/)
    .waitFor();
  expect(await region("Memory").locator("time").textContent()).toBe(await region("CPU").locator("time").textContent());
  const { x, y, width } = await plot.boundingBox();
  await page.mouse.move(x + width / 4, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + width / 12, y + 20, { steps: 3 });
  await page.mouse.up();
  const zoom = () =>
    ["from", "to"].map((end) => Math.round((new URLSearchParams(page.url().split("?")[1]).get(end) - at) / 10_000));
  await expect.poll(zoom).toEqual([-5, -3]);
  await anchor("24h").click();
  await expect.poll(points).toBeOneOf([1, 2, 3]);
});

test("alerts are grouped by cause, and can be acknowledged and silenced, and users' words stay text", async () => {
  await view.show("/alerts");
  kill("sleeper");
  kill("dreamer");
  await shown('[data-alert="sleeper-down"] [data-effect="dreamer-down"]');
  await gone('[data-alert="dreamer-down"]');
  expect(await page.locator("[data-alert]").textContent()).toContain(`${MARKUP} on b`);
  await button("Acknowledge").click();
  await page.keyboard.type(MARKUP);
  await page.keyboard.press("Enter");
  await shown(`[data-alert] .pill:has-text("acknowledged by"):has-text("${MARKUP}")`);
  expect(await fleet.api("/acks")).toMatchObject([{ rule: "sleeper-down", node: "b", comment: MARKUP }]);

  await button("Silence").click();
  await dialog().getByLabel("For").fill("soon");
  await button("Silence", dialog()).click();
  await dialog().getByRole("alert").getByText("is not a duration").waitFor();
  expect(view.errors.splice(0)).toEqual([expect.stringContaining("400")]);
  await dialog().getByLabel("For").fill("2 H");
  await submit("Silence");
  await shown('[data-alert] .pill:text-is("silenced")');
  await shown('[data-hold="silence"]:has-text("rule sleeper-down on b")');
  expect(await view.faults()).toEqual([]);
  await button("End").click();
  await submit("End");
  await button("Take back").click();
  await gone("[data-alert] .pill:has-text('acknowledged')");
  expect([await fleet.api("/silences"), await fleet.api("/acks")]).toEqual([[], []]);
});

test("a viewer is offered no control, and no page is wider than a phone", async () => {
  const user = { name: "vera", password: "correct horse battery" };
  await fleet.api("/users", { body: { ...user, role: "viewer" } });
  const context = await page
    .context()
    .browser()
    .newContext({ viewport: { width: 360, height: 700 } });
  const phone = await context.newPage();
  await phone.goto(new URL("/", link).href);
  await phone.getByLabel(/name/i).fill(user.name);
  await phone.getByLabel("Password", { exact: true }).fill(user.password);
  await phone.keyboard.press("Enter");
  await phone.locator("[data-node]").first().waitFor();
  for (const [path, content] of [
    ["/", "[data-node]"],
    ["/?view=map", "canvas"],
    ["/?view=domains", "td"],
    ["/alerts", "[data-action]"],
    ["/timeline", "[data-outcome=proposed]"],
    ["/nodes/b", "canvas"],
  ]) {
    await phone.goto(new URL(`#${path}`, link).href);
    await phone.locator(content).first().waitFor();
    expect(await phone.evaluate("document.documentElement.scrollWidth"), path).toBeLessThanOrEqual(360);
    const offered = await phone.locator("main").locator("button, label, a").allTextContents();
    expect(offered.join(" "), path).not.toMatch(
      /Select|Approve|Reject|Decide|Acknowledge|Silence|Pause|Reboot|Hand over|More|Act\b/,
    );
  }
  const cutOff =
    "[...document.querySelectorAll('.top nav a')].filter((tab) => tab.getBoundingClientRect().right > innerWidth)";
  expect(await phone.evaluate(`${cutOff}.map((tab) => tab.textContent)`)).toEqual([]);
  await context.close();
});

test("a proposal is approved once the gate would let it pass, and the next one is rejected", async () => {
  await button("Pause all actions").click();
  await submit("Pause");
  await anchor("actions paused").waitFor();
  await button("Approve").click();
  await shown('[data-fate="refused"]:has-text("has paused all actions")');
  expect(await button("Approve", dialog()).isDisabled()).toBe(true);
  await dialog().getByLabel("Force").check();
  await shown('[data-fate="goes ahead"]:has-text("would restart sleeper now")');
  expect(await view.faults()).toEqual([]);
  expect(await fleet.api("/actions", { query: { open: true } })).toMatchObject([{ outcome: "proposed" }]);
  await submit("Approve");
  await shown('[data-alert="dreamer-down"]');
  await until(
    "the restart is confirmed",
    async () => (await fleet.api("/actions", { query: { open: true } })).length === 0,
  );
  await button("Resume").click();
  await submit("Resume");

  kill("sleeper");
  await button("Reject").click();
  await page.keyboard.type("Überflüssig");
  await submit("Reject");
  await view.show("/timeline");
  await shown('[data-action="restart"][data-outcome="succeeded"]:has-text("approved by")');
  await page.getByRole("searchbox").fill("überflüssig SLEEPER");
  await expect
    .poll(() => page.locator(".entries > li").allTextContents())
    .toEqual([expect.stringMatching(/^refused.*rejected it/)]);
});

test("a dead aggregator comes first, and the timeline has its successor's election with the figures", async () => {
  await view.show("/");
  await a.stop("SIGKILL");
  await shown('[aria-rowindex="2"][data-node="a"][data-state="silent"] .cpu :text-is("–")');
  await region("Needs attention").getByText("1 node is silent").waitFor();
  await anchor("Domains").click();
  await page.locator('tr[data-key="lab"]:has(td:nth-child(2) :text-is("b"))').getByText("Elections").click();
  const election = page.locator('[data-event="election"]:has-text("b is the aggregator of lab")').first();
  await election.getByText(/candidate/).click();
  expect(await election.locator('[data-candidate="b"]').textContent()).toMatch(/^b[\d.]+chosen$/);
  expect(await view.faults()).toEqual([]);
});

test("the page says when it is behind, recovers by itself, and asks for a login once the session ends", async () => {
  const status = (word) => page.getByRole("status", { name: "Connection" }).getByText(word).waitFor();
  const loads = view.loads();
  await view.show("/nodes/c");
  await shown('[data-fact="cpu.busyPercent"]:has-text("%")');
  fleet.collector.signal("SIGSTOP");
  await page.getByRole("alert").getByText("gone quiet").waitFor();
  fleet.collector.signal("SIGCONT");
  await status("live");
  await expect.poll(cpuChart("c").undrawn).toBeLessThanOrEqual(0);

  await view.show("/?view=map");
  await shown('.map[data-cells="3"]');
  await fleet.collector.stop("SIGKILL");
  await status("disconnected");
  fleet.collector.start();
  await fleet.ready();
  await fleet.api("/nodes/remove", { body: { nodes: "a" } });
  await shown('.map[data-cells="2"]');

  await fleet.api("/sessions", { method: "DELETE" });
  await page.getByRole("heading", { name: "Log in" }).waitFor();
  await page.goto(link);
  await page.getByRole("alert").getByText("has been used").waitFor();
  await page.goto(await newLink());
  await shown('[data-node="b"]');
  expect(view.loads()).toBe(loads);
  await button("Menu").click();
  await button("Log out").click();
  await page.getByRole("heading", { name: "Log in" }).waitFor();
  expect(await page.context().cookies()).toEqual([]);
});
