import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { liveProcess } from "../../agent/services/pid-file.ts";
import { LoopbackFleet } from "../support/daemons.ts";
import { pidIn, startProcess } from "./node.ts";

const rule = {
  name: "app-down",
  level: "act",
  conditions: { all: [{ fact: "service.up", params: { name: "app" }, operator: "equal", value: false }] },
  event: { type: "restart", params: { service: "app" } },
};

/** It ends by itself once the fleet's folder is gone. */
const restart = ["sh", "-c", "echo $$ >app.pid; while test -e app.pid; do sleep 0.1; done"];
const stop = ["sh", "-c", "kill $(cat app.pid)"];

test("a rule restarts a dead service, and leaves alone one that a person stopped", async () => {
  const fleet = await LoopbackFleet.start({ rules: { "app.json": rule } });
  onTestFinished(() => fleet.end());
  const original = startProcess("sleep", "600");
  writeFileSync(join(fleet.folder, "app.pid"), `${original.pid}\n`);
  const [agent] = await fleet.join(["web"], { config: { services: { app: { pidFile: "app.pid", restart, stop } } } });
  const outcomes = async () => (await fleet.cli("actions")).map(({ outcome }) => outcome);

  original.kill("SIGKILL");
  await expect.poll(outcomes).toEqual(["succeeded"]);
  const pid = pidIn(fleet.folder);
  await agent.stop();
  expect(liveProcess(pid)).toBeDefined();

  agent.start();
  await expect.poll(async () => (await fleet.node("web")).state).toBe("up");
  expect(await fleet.cli("stop", "web", "app")).toMatchObject([{ outcome: "succeeded" }]);
  expect(liveProcess(pid)).toBeUndefined();
  expect(await fleet.cli("alerts")).toEqual([]);
  expect(await outcomes()).toEqual(["succeeded", "succeeded"]);
});
