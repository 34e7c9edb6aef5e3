import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { openView } from "./browser.ts";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

const rule = {
  name: "sleeper-down",
  level: "advise",
  message: `${MARKUP} on {node}`,
  conditions: { all: [{ fact: "service.up", params: { name: "sleeper" }, operator: "equal", value: false }] },
  event: { type: "restart", params: { service: "sleeper" } },
};

/** The view has a fixed port on an address of its own, so that it is in the same place after a restart. */
async function start() {
  const view = { listen: `127.${randomInt(1, 255)}.${randomInt(0, 255)}.254:7411` };
  const fleet = await LoopbackFleet.start({ config: { view }, rules: { "sleeper.json": rule } });
  onTestFinished(() => fleet.end());
  const { url } = await fleet.cli("login");
  const opened = await openView(url);
  onTestFinished(() => opened.close());
  return { fleet, url, ...opened, shown: (selector) => opened.page.locator(selector).first().waitFor() };
}

/** Live readings alone never make up for `undrawn` ones: only loading history does. */
function cpuChart(fleet, page, nodes) {
  const chart = page.getByRole("region", { name: "CPU", exact: true }).locator("[data-points]");
  const stored = async () =>
    (await fleet.api("/query", { query: { fact: "cpu.busyPercent", nodes } }))[0]?.points.length;
  const points = async () => Number(await chart.getAttribute("data-points"));
  return { stored, points, undrawn: async () => (await stored()) - (await points()) };
}

test("the page follows a fleet from empty, through its charts, to a dead aggregator's election", async () => {
  const { fleet, page, show, shown, errors, loads } = await start();
  await page.getByRole("button", { name: "Create a join token" }).click();
  const command = await page.getByText(/WAKEHERD_JOIN=(?!TOKEN)/).textContent();
  const [a] = await fleet.join(["a", "b", "c"], { domain: "lab", token: /=(\S+)/.exec(command)[1] });
  await shown('[data-node="a"][data-state="up"][data-role="aggregator"]');
  for (const column of ["cpu", "memory", "disk"]) await shown(`[data-node="c"] .${column}:has-text("%")`);

  await page.getByRole("searchbox").fill("c member");
  await expect.poll(() => page.locator("[data-node]").count()).toBe(1);
  expect(page.url()).toContain("search=c+member");
  const { stored, points, undrawn } = cpuChart(fleet, page, "c");
  await until("c has some history", async () => (await stored()) >= 4);
  await page.getByRole("link", { name: "c", exact: true }).click();
  await expect.poll(undrawn).toBeLessThanOrEqual(0);
  const seeded = await points();
  await expect.poll(points).toBeGreaterThan(seeded);
  await page.getByRole("region", { name: "Inventory" }).getByText("Kernel").waitFor();
  await page.getByRole("link", { name: "24h" }).click();
  await expect.poll(points).toBeOneOf([1, 2]);

  await show("/");
  await a.stop("SIGKILL");
  await shown('[aria-rowindex="2"][data-node="a"][data-state="silent"] .cpu :text-is("–")');
  await show("/events?kind=election");
  const chosen = page.locator("[data-event]").first().locator('[data-candidate]:has-text("chosen")');
  expect(await chosen.getAttribute("data-candidate")).toBe((await fleet.cli("domains"))[0].aggregator);
  expect(await chosen.locator("td").nth(1).textContent()).toMatch(/^[\d.]+$/);

  await page.setViewportSize({ width: 360, height: 700 });
  for (const [path, content] of [
    ["/events", "[data-event]"],
    ["/", ".fleet [data-node]"],
    ["/nodes/b", "canvas"],
  ]) {
    await show(path);
    await shown(content);
    expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBeLessThanOrEqual(360);
  }
  expect([errors, loads()]).toEqual([[], 1]);
});

test("the page acknowledges an alert, approves a proposal and rejects another, and users' words stay text", async () => {
  const { fleet, page, show, shown, errors } = await start();
  const pidFile = join(fleet.folder, "sleeper.pid");
  const kill = () => process.kill(Number(readFileSync(pidFile, "utf8")), "SIGKILL");
  const restart = ["/bin/sh", "-c", 'echo $$ >"$0"; exec sleep 120', pidFile];
  await fleet.join(["a"], { config: { services: { sleeper: { pidFile, restart } } } });
  await fleet.cli("start", "a", "sleeper");
  await show("/nodes/a");
  await shown('[data-service="sleeper"]:has-text("running")');

  kill();
  await shown('[data-service="sleeper"]:has-text("failed")');
  expect(await page.locator('[data-alert="sleeper-down"]').textContent()).toContain(`${MARKUP} on a`);
  await page.getByRole("button", { name: "Acknowledge" }).click();
  await shown('[data-alert]:has-text("acknowledged by browser:local")');
  expect(await fleet.cli("ack", "--list")).toMatchObject([{ rule: "sleeper-down", node: "a" }]);
  await page.getByRole("button", { name: "Take back" }).click();
  await page.getByRole("button", { name: "Acknowledge" }).waitFor();
  await fleet.cli("ack", "--node", "a", "--comment", MARKUP);
  await shown(`[data-alert]:has-text("acknowledged by local: ${MARKUP}")`);
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByRole("button", { name: "Yes, restart sleeper on a" }).click();
  await shown('[data-action="restart"][data-outcome="succeeded"]');
  expect(JSON.stringify((await fleet.cli("actions")).at(-1))).toContain("browser:local");

  await show("/actions");
  kill();
  await page.getByRole("button", { name: "Reject" }).click();
  await shown('[data-action="restart"][data-outcome="refused"]');
  await fleet.cli("pause");
  await shown('[data-hold="paused"]');
  expect(errors).toEqual([]);
});

test("the page says when it is behind, recovers by itself, and asks for a login once the session ends", async () => {
  const { fleet, url, page, show, shown, loads } = await start();
  const status = (word) => page.getByRole("status", { name: "Connection" }).getByText(word).waitFor();
  expect(page.url()).not.toContain("login");
  await fleet.join(["a"]);
  await show("/nodes/a");
  await shown('[data-fact="cpu.busyPercent"]:has-text("%")');
  fleet.collector.signal("SIGSTOP");
  await page.getByRole("alert").getByText("gone quiet").waitFor();
  fleet.collector.signal("SIGCONT");
  await status("live");
  await expect.poll(cpuChart(fleet, page, "a").undrawn).toBeLessThanOrEqual(0);

  await show("/");
  await fleet.collector.stop("SIGKILL");
  await status("disconnected");
  fleet.collector.start();
  await fleet.ready();
  await fleet.join(["b"]);
  await shown('[data-node="b"][data-state="up"]');

  await fleet.cli("login", "--end-sessions");
  await page.getByRole("heading", { name: "Log in" }).waitFor();
  await page.goto(url);
  await page.getByRole("alert").getByText("has been used").waitFor();
  await page.goto((await fleet.cli("login")).url);
  await shown('[data-node="b"]');
  await page.getByRole("button", { name: "Log out" }).click();
  await page.getByRole("heading", { name: "Log in" }).waitFor();
  expect([loads(), await page.context().cookies()]).toEqual([1, []]);
});

test("off loopback the view speaks only HTTPS, which another host trusts through the collector's CA", async () => {
  const lab = await Lab.start();
  onTestFinished(() => lab.end());
  const [head, laptop] = [await lab.addHost("head"), await lab.addHost("laptop", { light: true })];
  const fleet = await Fleet.start(head, { config: { view: { listen: "0.0.0.0:7411" } } });
  await laptop.write("/tmp/token", (await fleet.cli("api-token", "create", "laptop")).token);
  await laptop.write("/tmp/ca.crt", await head.exec("cat /var/lib/wakeherd-collector/ca.crt"));
  const nodes =
    "node /usr/src/wakeherd/bin/wakeherd.js nodes --json --url https://10.1.0.11:7411 --api-token-file /tmp/token";
  expect(JSON.parse(await laptop.exec(`${nodes} --ca /tmp/ca.crt`))).toEqual([]);
  expect((await laptop.run(nodes)).stderr).toContain("give --ca a copy of ca.crt");
  expect(await laptop.exec("curl -sS --cacert /tmp/ca.crt https://10.1.0.11:7411/")).toContain("<title>Wakeherd");
  expect((await laptop.run("curl -sS http://10.1.0.11:7411/")).stderr).toContain("Empty reply");
  expect((await head.run("runuser -u nobody -- wakeherd nodes")).stderr).toContain("use sudo");

  const { url } = await fleet.cli("login");
  const tunnelled = url.replace("head:7411", `127.0.0.1:${await head.reach(7411)}`);
  const view = await openView(tunnelled, { ignoreHTTPSErrors: true });
  onTestFinished(() => view.close());
  await view.page.getByRole("heading", { name: "Add your first node" }).waitFor();
  expect([view.errors, await view.page.context().cookies()]).toMatchObject([[], [{ secure: true, httpOnly: true }]]);
});
