import { randomInt } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { openView } from "./browser.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

test("the jobs page follows a run from its test runs to its end", async () => {
  const listen = `127.${randomInt(1, 255)}.${randomInt(0, 255)}.254:7411`;
  const fleet = await LoopbackFleet.start({ config: { view: { listen } }, rules: {} });
  onTestFinished(() => fleet.end());
  await fleet.join(["a", "b", "c"], { config: { probes: ["load"] } });
  const view = await openView((await fleet.cli("login")).url);
  onTestFinished(() => view.close());
  await view.show("/jobs");
  const section = view.page.getByRole("region", { name: "MPI runs" });
  await section.getByText("None yet").waitFor();

  const report = {};
  const send = (id) => fleet.api(`/runs/${id}`, { method: "PUT", body: report });
  await until("all three can be placed", () => fleet.api("/place", { body: { hosts: 3 } }));
  const { id } = await fleet.api("/runs", { body: { program: MARKUP, wish: { hosts: 2, candidates: 3 } } });
  const renewal = setInterval(() => void send(id).catch(() => {}), 300);
  onTestFinished(() => clearInterval(renewal));
  const run = section.locator(`[data-run="${id}"]`);
  await run.getByRole("row").nth(1).getByText("testing").waitFor();

  const trials = [
    { iterationMs: 4.21, predictedMs: 420_000 },
    { iterationMs: 1.5, predictedMs: 150_000 },
    { fault: MARKUP },
  ];
  const progress = { iteration: 40_000, total: 100_000, leftMs: 90_000, residual: 0.00123 };
  Object.assign(report, { state: "running", trials, chosen: 1, progress });
  await expect.poll(() => run.innerText()).toMatch(/Iteration 40000 of 100000\s+1m30s left\s+Residual 1.23e-3/);
  expect(await run.getByRole("row").nth(2).innerText()).toMatch(/1.5 ms\s+2m30s\s+chosen/);
  expect(await run.getByRole("heading").innerText()).toContain(MARKUP);
  expect(await view.faults()).toEqual([]);
  Object.assign(report, { state: "succeeded", tookMs: 152_000 });
  await expect.poll(() => run.innerText()).toMatch(/succeeded[^]*took 2m32s/);
  expect([view.errors, view.loads()]).toEqual([[], 1]);
});
