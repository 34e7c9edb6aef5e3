import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

test("agents find their way back to a collector that is restored from an old backup", async () => {
  const fleet = await LoopbackFleet.start({ rules: {} });
  onTestFinished(() => fleet.end());
  const config = { probes: ["uptime"] };
  const readings = async (node) =>
    (await fleet.api("/query", { query: { fact: "uptime.seconds", nodes: node } }))[0]?.points ?? [];
  const [first] = await fleet.join(["first"], { config });
  const restartFirst = async () => {
    await first.stop();
    first.start();
    const since = Date.now();
    await until("it reports again", async () => (await readings("first")).at(-1)?.[0] > since);
  };
  // The end of a session has its readings stored and acknowledged.
  await restartFirst();
  const [[earliest]] = await readings("first");
  const file = join(fleet.folder, "old.backup");
  expect(await fleet.cli("backup", file)).toMatchObject({ file, nodes: 1 });
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const [second] = await fleet.join(["second"], { config });
  await restartFirst();
  const before = await fleet.api("/nodes");
  const epochs = async () => (await fleet.api("/domains")).map(({ epoch }) => epoch);
  const epochBefore = Math.max(...(await epochs()));
  const ca = readFileSync(join(fleet.data, "ca.crt"), "utf8");
  expect(await wakeherd(["restore", file, "--data", fleet.data, "--force"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("a collector is running"),
  });

  await fleet.collector.stop("SIGKILL");
  // What it spools first may be a session's opening frame alone, so wait for a tick's after that.
  const spool = join(second.data, "spool");
  const spooled = () => readdirSync(spool).reduce((bytes, name) => bytes + statSync(join(spool, name)).size, 0);
  for (let bytes = 0, writes = 0; writes < 3; writes++) {
    const least = bytes;
    bytes = await until("it keeps its readings", () => spooled() > least && spooled());
  }
  rmSync(fleet.data, { recursive: true });
  expect(await fleet.cli("restore", file)).toMatchObject({ nodes: 1, replaced: null });
  const restoredAt = Date.now();
  fleet.collector.start();
  const states = async () => (await fleet.api("/nodes")).map(({ name, state, approved }) => [name, state, approved]);
  await expect.poll(states).toEqual([
    ["first", "up", true],
    ["second", "up", false],
  ]);

  expect(readFileSync(join(fleet.data, "ca.crt"), "utf8")).toBe(ca);
  const after = await fleet.api("/nodes");
  expect(after[0].id).toBe(before[0].id);
  expect(after[1].id).not.toBe(before[1].id);
  expect((await readings("first"))[0][0]).toBe(earliest);
  // What had not been stored was still in the agent's spool.
  await expect.poll(async () => (await readings("second"))[0]?.[0]).toBeLessThan(restoredAt);
  for (const name of ["first", "second"]) {
    await expect.poll(async () => (await readings(name)).at(-1)?.[0]).toBeGreaterThan(restoredAt);
  }
  await expect.poll(async () => Math.min(...(await epochs()))).toBeGreaterThan(epochBefore + 1000);
  expect((await fleet.api("/gate")).pause).toMatchObject({ by: "wakeherd restore" });
});
