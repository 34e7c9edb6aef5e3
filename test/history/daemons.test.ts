import { expect, onTestFinished, test } from "vitest";
import { LoopbackFleet, wakeherd } from "../support/daemons.ts";

test("history survives a stop and a kill -9 of the collector, without repeats, and the command prints it", async () => {
  const fleet = await LoopbackFleet.start();
  onTestFinished(() => fleet.end());
  await fleet.join(["lab1", "lab2"], { config: { interval: "250ms" } });
  const points = async () =>
    (await fleet.api("/query", { query: { fact: "memory.usedPercent", nodes: "lab2" } }))[0]?.points ?? [];
  const reaches = (time) => expect.poll(async () => (await points()).at(-1)?.[0]).toBeGreaterThan(time);
  const values = (some) => some.map(([, value]) => value);

  for (const signal of ["SIGTERM", "SIGKILL"]) {
    await reaches(Date.now() + 500);
    const before = await points();
    await fleet.collector.stop(signal);
    fleet.collector.start();
    await fleet.ready();
    await reaches(Date.now());
    await expect.poll(async () => values(await points()).slice(0, before.length)).toEqual(values(before));
  }
  const times = (await points()).map(([time]) => time);
  expect(new Set(times).size).toBe(times.length);

  const answer = await fleet.cli("query", "memory.usedPercent", "--node", "lab[1-2]", "--since", "1h", "--step", "1s");
  expect(answer).toMatchObject([
    { node: "lab1", fact: "memory.usedPercent", params: {} },
    { node: "lab2", fact: "memory.usedPercent", params: {} },
  ]);
  expect(answer[1].points.every(([time, value]) => time % 1000 === 0 && value > 0 && value < 100)).toBe(true);

  const run = (...args) => wakeherd(["query", ...args, "--data", fleet.data]);
  expect((await run("memory.usedPercent", "--node", "lab1")).stdout).toMatch(
    /^NODE +TIME +VALUE \(percent\)\nlab1 +\d{4}-\S+Z +[\d.]+\n/,
  );
  expect((await run("memory.usedPercent", "--aggregate", "max", "--by", "domain", "--bands", "--csv")).stdout).toMatch(
    /^domain,time,value,min,max\n[^,]+,\d{4}-\S+Z(,[\d.]+){3}\n/,
  );
  expect(await run("memory.usedPercent", "--by", "domain")).toMatchObject({ status: 2, stdout: "" });
  expect(await run("memory.used")).toMatchObject({ status: 1, stderr: expect.stringContaining("did you mean") });
  expect(await run("memory.usedPercent", "--since", "10")).toMatchObject({ status: 2, stdout: "" });
  for (const range of ["", "lab[2-1]"]) {
    expect(await run("memory.usedPercent", "--node", range)).toMatchObject({ status: 2, stdout: "" });
  }
  await expect(fleet.api("/query", { query: { fact: "load.one", nodes: "" } })).rejects.toThrow("it is empty");
  expect(await fleet.cli("query", "load.one", "--node", "lab2", "--node", "lab1")).toHaveLength(2);
});
