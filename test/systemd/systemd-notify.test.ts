import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";

// The lab tests the units against systemd itself. These use a `systemd-notify` that writes down what it is told.

const module = new URL("../../shared/systemd-notify.ts", import.meta.url).href;

function startDaemon(environment, script, { failOnce = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "notify-"));
  const record = join(folder, "told");
  const fail = failOnce ? `mkdir "${folder}/failed" 2>/dev/null && exit 1` : "";
  writeFileSync(record, "");
  writeFileSync(join(folder, "systemd-notify"), `#!/bin/sh\n${fail}\necho "$NOTIFY_SOCKET $1" >>"${record}"`, {
    mode: 0o755,
  });
  const source = `
    const { superviseBySystemd } = await import(${JSON.stringify(module)});
    const systemd = superviseBySystemd({ warn: console.log });
    ${script}`;
  const env = { PATH: `${folder}:${process.env.PATH}`, ...environment };
  const child = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", source], { env });
  const output = text(child.stdout);
  onTestFinished(async () => {
    child.stdin.end();
    await output;
    rmSync(folder, { recursive: true });
  });
  return { child, output, told: () => readFileSync(record, "utf8").split("\n").filter(Boolean) };
}

const UNTIL_INPUT_ENDS = "systemd.ready(); process.stdin.resume().on('end', () => systemd.stopping());";

test("outside a unit, nothing is sent", async () => {
  const { output, told } = startDaemon({}, "systemd.ready(); systemd.stopping(); console.log('done');");
  expect(await output).toBe("done\n");
  expect(told()).toEqual([]);
});

test("readiness comes first, and the watchdog is fed until the daemon stops", async () => {
  const { child, output, told } = startDaemon({ NOTIFY_SOCKET: "@s", WATCHDOG_USEC: "100000" }, UNTIL_INPUT_ENDS);
  await expect.poll(() => told().slice(0, 3)).toEqual(["@s READY=1", "@s WATCHDOG=1", "@s WATCHDOG=1"]);
  child.stdin.end();
  expect(await output).toBe("");
  expect(told()).toContain("@s STOPPING=1");
});

test("a message that could not be sent is logged and sent again", async () => {
  const { child, output, told } = startDaemon({ NOTIFY_SOCKET: "@s" }, UNTIL_INPUT_ENDS, { failOnce: true });
  await expect.poll(told).toEqual(["@s READY=1"]);
  child.stdin.end();
  expect(await output).toContain("could not tell systemd READY=1");
});

test("children inherit none of systemd's variables", async () => {
  const environment = { NOTIFY_SOCKET: "@s", WATCHDOG_USEC: "100000", WATCHDOG_PID: "1", KEPT: "yes" };
  const { output } = startDaemon(
    environment,
    "(await import('node:child_process')).spawn('env', { stdio: 'inherit' });",
  );
  expect(await output).toContain("KEPT=yes");
  expect(await output).not.toMatch(/NOTIFY_SOCKET|WATCHDOG/);
});
