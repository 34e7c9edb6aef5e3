import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { oneProbe, standIn } from "./machine.ts";

const FIRST = "0, 2, 93, 2048, 8192, 71, 215.37, 38, [N/A], Not Active, Active, NVIDIA GeForce RTX 2080 SUPER\n";
const SECOND = "1, 2, [N/A], 59, 81559, 42, [Not Supported], [N/A], 3, Not Active, Not Active, Tesla, K80\n";

const starts = (folder) => readFileSync(join(folder, "starts"), "utf8").trim().split("\n");

/** An nvidia-smi that prints what the test says, when it says so. */
async function withGpus() {
  const folder = standIn("nvidia-smi", 'echo "$$ $*" >>starts; exec cat lines');
  execFileSync("mkfifo", [join(folder, "lines")]);
  const lines = await open(join(folder, "lines"), "r+");
  onTestFinished(() => lines.close());
  await lines.write(FIRST + SECOND);
  return { folder, say: (text) => lines.write(text), host: await oneProbe("gpu").step() };
}

test("one process serves every run, and fields without a number are missing", async () => {
  const { folder, say, host } = await withGpus();
  const facts = ["busyPercent", "watts", "uncorrectedErrors", "slowedByHeat"].map((name) => host.fact(`gpu.${name}`));
  expect(facts).toEqual([{ 0: 93 }, { 0: 215.37 }, { 1: 3 }, { 0: true, 1: false }]);
  expect([host.fact("gpu.memoryUsedPercent")[0], host.sample.layout.series.at(-2).labels.model]).toEqual([
    25,
    "Tesla, K80",
  ]);
  await say(FIRST.replace("93", "7") + SECOND);
  const busy = async () => (await host.step()).fact("gpu.busyPercent")[0];
  await expect.poll(busy, { interval: 500 }).toBe(7);
  expect(starts(folder)).toEqual([expect.stringMatching(/ --format=csv,noheader,nounits --loop-ms=1000$/)]);
  host.probe.close();
  await expect.poll(() => existsSync(`/proc/${parseInt(starts(folder)[0])}`)).toBe(false);
});

test.each([
  ["says so", `1, 2${", [GPU is lost]".repeat(10)}\n`],
  ["is left out", "Unable to determine the device handle for GPU1: 0000:3B:00.0: Unknown Error\n"],
])("a GPU is lost when nvidia-smi %s, and its last figures go", async (_, line) => {
  const { say, host } = await withGpus();
  const lost = async () => {
    await say(FIRST + line);
    return (await host.step()).fact("gpu.lost");
  };
  await expect.poll(lost).toEqual({ 0: false, 1: true });
  expect([host.fact("gpu.celsius"), host.failure]).toEqual([{ 0: 71 }, "no answer from GPU 1"]);
});

test("an nvidia-smi that hangs gives no old figures, and is replaced", async () => {
  const { folder, say, host } = await withGpus();
  await (await host.step()).step();
  await host.step();
  expect(["unreadable", "celsius", "lost"].map((name) => host.fact(`gpu.${name}`))).toEqual([true, {}, {}]);
  const restarted = () => {
    void host.step();
    return starts(folder).length;
  };
  await expect.poll(restarted, { interval: 10 }).toBeGreaterThan(1);
  const temperatures = async () => {
    await say(FIRST + SECOND);
    return (await host.step()).fact("gpu.celsius");
  };
  await expect.poll(temperatures).toEqual({ 0: 71, 1: 42 });
});

test("without a driver it is silent and seldom tried; with one, the program's complaint is reported", async () => {
  const folder = standIn(
    "nvidia-smi",
    "echo >>starts .; echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18",
  );
  const host = oneProbe("gpu");
  for (let run = 0; run < 60; run++) expect((await host.step()).sample).toBeUndefined();
  expect(starts(folder).length).toBe(6);
  await host.step({ "proc/driver/nvidia/version": "" });
  expect([host.fact("gpu.unreadable"), host.failure]).toEqual([true, expect.stringContaining("version mismatch")]);
});
