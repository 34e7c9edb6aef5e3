import { mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { removeFolder, wakeherd } from "../support/daemons.ts";

function daemonWith(daemon, config) {
  const cwd = mkdtempSync(join(tmpdir(), "wakeherd-"));
  onTestFinished(() => removeFolder(cwd));
  writeFileSync(join(cwd, "config.jsonc"), JSON.stringify(config));
  return { cwd, run: (...args) => wakeherd([daemon, "--config", "config.jsonc", ...args], { cwd }) };
}

test.each(["collector", "agent"])("%s --check passes a sound config, and writes nothing", async (daemon) => {
  const { cwd, run } = daemonWith(daemon, {});
  expect(await run("--check", "--data", "data")).toMatchObject({ status: 0, stdout: "config.jsonc has no faults.\n" });
  expect(readdirSync(cwd)).toEqual(["config.jsonc"]);
});

test.each([
  ["agent", /config.jsonc:1:.*"interval"/, { intervall: "1s" }],
  ["collector", /config.jsonc:1:.*"port"/, { prot: 1 }],
  ["collector", /a and b the same MAC/, { nodes: { "a,b": { mac: "3c:52:82:0a:1b:2c" } } }],
  ["collector", /the view cannot use/, { view: { certificate: "config.jsonc", key: "config.jsonc" } }],
])("%s --check reports %s", async (daemon, fault, config) => {
  const { run } = daemonWith(daemon, config);
  expect(await run("--check")).toEqual({ status: 1, stdout: "", stderr: expect.stringMatching(fault) });
});

test("without --check a daemon needs its data folder", async () => {
  expect(await daemonWith("agent", {}).run()).toMatchObject({ status: 2, stderr: expect.stringContaining("--data") });
});
