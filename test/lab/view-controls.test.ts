// What an operator does to single nodes and domains. One browser serves both tests.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startDemo } from "../demo/running-demo.ts";
import { writeTree } from "../probes/machine.ts";
import { ecc, infiniband, sensors } from "../probes/trees.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { openView } from "./browser.ts";
import { locatorsOn } from "./locators.ts";

let fleet, view, page;
const { shown, gone, button, anchor, region, dialog, submit } = locatorsOn(() => page);

beforeAll(async () => {
  fleet = await LoopbackFleet.start({ rules: {} });
  view = await openView((await fleet.api("/login-links", { method: "POST" })).url);
  page = view.page;
});

afterAll(async () => {
  await view?.close();
  await fleet?.end();
});

test("a domain is handed over, a node shows its hardware and is renamed, and a waiting action is called off", async () => {
  const sysfs = join(writeTree(join(fleet.folder, "machine"), { ...ecc, ...infiniband(), ...sensors }), "sys");
  const linger = { run: ["tail", `--pid=${process.pid}`, "-f", "/dev/null"], timeout: "10m" };
  const config = { probes: ["load", "ecc", "infiniband", "sensors"], commands: { linger } };
  await fleet.join(["d", "e"], { domain: "vault", flags: ["--sysfs", sysfs], config });
  const vault = async () => (await fleet.api("/domains")).find(({ domain }) => domain === "vault");
  await until("e is the successor", async () => (await vault()).successors[0] === "e");
  await view.show("/?view=domains");
  await button("Hand over", page.locator('tr[data-key="vault"]')).click();
  await submit("Hand over");
  await shown('tr[data-key="vault"] td:nth-child(2) :text-is("e")');
  expect(await vault()).toMatchObject({ aggregator: "e" });

  await view.show("/nodes/d");
  await expect
    .poll(() => region("Hardware").getByRole("listitem").allTextContents())
    .toEqual([
      expect.stringMatching(/^controller 0.*memory, 1 uncorrected, 12 corrected.*errors$/),
      expect.stringMatching(/^mlx5_0\/1.*ok$/),
      expect.stringMatching(/^mlx5_0\/2.*down$/),
      expect.stringMatching(/^nct6779\/fan1.*1,200.*ok$/),
    ]);
  await button("More").click();
  await button("Rename…").click();
  await dialog().getByLabel("Name").fill("safe");
  await submit("Rename");
  await page.getByRole("heading", { name: "safe" }).waitFor();
  expect([await fleet.node("d"), await fleet.node("safe")]).toMatchObject([undefined, { domain: "vault" }]);

  const [running] = await fleet.api("/actions", {
    body: { nodes: "safe", action: { type: "run", command: "linger" } },
  });
  await button("More").click();
  await button("Run linger…").click();
  await shown('[data-fate="waits"]:has-text("is in flight")');
  await submit("Run");
  await view.show("/timeline?node=safe");
  await button("Call off").click();
  await submit("Call off");
  await shown('[data-action="run"][data-outcome="refused"]');
  expect(await fleet.api("/actions", { query: { nodes: "safe", open: true } })).toMatchObject([{ id: running.id }]);
  expect(view.errors).toEqual([]);
});

test("a node's page shuts it down, wakes it and drains it, which the fleet's page shows too", async () => {
  await page.goto((await startDemo("--json", "--no-story", "--nodes", "3").ready()).url);
  view.errors.length = 0;
  await anchor("pc1").click();
  await button("Reboot").click();
  await dialog().getByText("somebody is logged in on pc1").waitFor();
  await page.keyboard.press("Escape");
  await expect.poll(() => page.locator(":focus").textContent()).toBe("Reboot");
  await view.show("/nodes/db1");
  await page.getByRole("heading", { name: "db1" }).waitFor();
  for (const [verb, state] of [
    ["Shut down", "off"],
    ["Wake", "up"],
  ]) {
    await button(verb).click();
    await shown('[data-fate="goes ahead"]');
    await submit(verb);
    await shown(`.node-title[data-state="${state}"]`);
  }
  await shown('[data-action="wake"][data-outcome="succeeded"]');

  const choose = async (verb) => {
    await button("More").click();
    await button(`${verb}…`).click();
    await submit(verb);
  };
  await choose("Drain");
  await shown('[data-cordon="drained"]');
  expect(await view.faults()).toEqual([]);
  await view.show("/");
  await region("Taking no work").getByRole("link", { name: "db1" }).click();
  await page.getByRole("heading", { name: "db1" }).waitFor();
  await shown("[data-cordon]");
  await choose("Uncordon");
  await gone("[data-cordon]");
  expect(view.errors).toEqual([]);
});
