import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { inClosedNetwork } from "../bench/apart.ts";
import { cpuMs, privateMiB, residentMiB } from "../bench/usage.ts";

test("a process tree's usage includes children that live and children that have ended", async () => {
  const burn = "while (process.cpuUsage().user < 300_000);";
  const hold = "globalThis.kept = Buffer.alloc(100 << 20, 1); console.log('held'); process.stdin.resume();";
  const shell = spawn("sh", ["-c", '"$0" -e "$1"; "$0" -e "$1$2"; exit', process.execPath, burn, hold]);
  onTestFinished(() => shell.stdin.end());
  await once(shell.stdout, "data");

  expect(cpuMs(shell.pid)).toBeGreaterThan(570);
  expect(privateMiB(shell.pid)).toBeGreaterThan(100);
  expect(privateMiB(shell.pid)).toBeLessThan(150);
  expect(residentMiB(shell.pid)).toBeGreaterThan(privateMiB(shell.pid));
});

test("a closed network has only loopback", async () => {
  expect(Object.keys(await inClosedNetwork("node:os", "networkInterfaces"))).toEqual(["lo"]);
});
