import { expect, onTestFinished, test } from "vitest";
import { LoopbackFleet, until } from "../support/daemons.ts";

test("a real collector restart and a real failover leave the storm brake off", async () => {
  const fleet = await LoopbackFleet.start({ rules: {} });
  onTestFinished(() => fleet.end());
  const agents = await fleet.join(["a", "b", "c", "d", "e", "f"], { domain: "lab", config: { probes: ["load"] } });
  const storms = async () => (await fleet.api("/gate")).storms;
  const upAnd = (count, holds) =>
    until(`${count} nodes are up`, async () => {
      const up = (await fleet.api("/nodes")).filter(({ state }) => state === "up");
      return up.length === count && holds(up);
    });

  await fleet.collector.stop("SIGKILL");
  fleet.collector.start();
  const { name } = await upAnd(6, (up) => up.find(({ role }) => role === "aggregator"));
  expect(await storms()).toEqual([]);

  await agents.find((agent) => agent.name === name).stop("SIGKILL");
  await upAnd(5, (up) => up.some(({ role }) => role === "aggregator"));
  expect(await storms()).toEqual([]);
});
