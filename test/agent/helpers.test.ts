import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { endHelpers, helper } from "../../shared/helpers.ts";
import { scratch } from "../support/core.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test.each([
  ["the inventory's tools", "lsblk", {}],
  ["a plugin", "check_slow", { checks: { slow: { plugin: ["check_slow"], every: "60s", timeout: "50s" } } }],
  ["systemd's tools", "systemctl", { services: { web: { unit: "web.service" } } }],
])("an agent that stops leaves none of %s running", async (_, program, config) => {
  const folder = scratch();
  const pidFile = join(folder, "pid");
  // Only the first call hangs.
  const script = `#!/bin/sh\n[ -e ${pidFile} ] && exit\necho $$ >${pidFile}\nexec sleep 100\n`;
  writeFileSync(join(folder, program), script, { mode: 0o755 });
  const fleet = await LoopbackFleet.start();
  onTestFinished(() => fleet.end());
  const agent = fleet.agent("a", { config, env: { PATH: `${folder}:${process.env.PATH}`, WAKEHERD_INVENTORY: "" } });
  const pid = await until(`${program} hangs`, () => Number(readFileSync(pidFile, "utf8")));
  expect(isRunning(pid)).toBe(true);

  expect(await agent.stop()).toBe(0);
  expect(isRunning(pid)).toBe(false);
  expect(agent.output).not.toContain("SIGKILL");
});

test("a child that is no helper is left alone, and one that could not start is not waited for", async () => {
  const [service, tool] = [spawn("sleep", ["100"]), helper(spawn("sleep", ["100"]))];
  onTestFinished(() => void service.kill());
  helper(spawn("/nowhere/to/be/found")).on("error", () => {});
  await endHelpers();
  expect([isRunning(service.pid), isRunning(tool.pid)]).toEqual([true, false]);
});
