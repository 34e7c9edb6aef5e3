import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pidIn, startProcess } from "../services/node.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { mend } from "./rig.ts";

/** The service counts its starts, and ends by itself once the fleet's folder is gone. */
const restart = ["sh", "-c", "echo >>starts; echo $$ >app.pid; while test -e app.pid; do sleep 0.1; done"];

test("an agent restarts its service while the collector is dead, and the two keep one count of tries", async () => {
  const config = { gate: { tries: { backoff: "100ms", perHour: 3 } } };
  const fleet = await LoopbackFleet.start({ config, rules: { "app.json": mend({ localAfter: "1s" }) } });
  onTestFinished(() => fleet.end());
  writeFileSync(join(fleet.folder, "app.pid"), `${startProcess("sleep", "600").pid}\n`);
  writeFileSync(join(fleet.folder, "starts"), "");
  const services = { app: { pidFile: "app.pid", restart } };
  const [agent] = await fleet.join(["web"], { config: { interval: "250ms", probes: ["services"], services } });
  const kill = () => process.kill(pidIn(fleet.folder), "SIGKILL");
  const starts = () => readFileSync(join(fleet.folder, "starts"), "utf8").length;
  const log = async () => (await fleet.api("/actions")).map(({ code, outcome }) => `${code} ${outcome}`);
  const mended = () => readFileSync(join(agent.data, "local-actions.json"), "utf8").split('"succeeded"').length - 1;
  await until("the agent holds the rule", () => existsSync(join(agent.data, "local-rules.json")));

  kill();
  await expect.poll(log).toEqual(["resolved succeeded"]);
  await fleet.collector.stop("SIGKILL");
  const cutAt = Date.now();
  kill();
  await expect.poll(mended).toBe(1);
  await agent.stop("SIGKILL");
  agent.start();
  kill();
  await expect.poll(mended).toBe(2);
  kill();
  await expect.poll(() => agent.output).toContain("its tries are used up");

  const backAt = Date.now();
  fleet.collector.start();
  await fleet.ready();
  await expect.poll(log).toContain("told succeeded");
  const local = (await fleet.cli("actions")).filter(({ code }) => code === "local");
  expect(local.map(({ outcome }) => outcome)).toEqual(["succeeded", "succeeded", "refused"]);
  expect(local.filter(({ time }) => Date.parse(time) < cutAt || Date.parse(time) > backAt)).toEqual([]);
  expect(starts()).toBe(3);
});
