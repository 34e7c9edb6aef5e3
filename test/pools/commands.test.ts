import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/core.ts";
import { LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

test("a collector says why each node is on, drains one, and reports energy with names that stay text", async () => {
  const pool = '=HYPERLINK("x"),1';
  const status = join(scratch(), "status");
  writeFileSync(status, "a enabled 0\n");
  const turn = (from, to) => ["sed", "-i", `s/{node} ${from}/{node} ${to}/`, status];
  const workloads = {
    type: "commands",
    status: ["cat", status],
    enable: turn("disabled", "enabled"),
    disable: turn("enabled", "disabled"),
  };
  const fleet = await LoopbackFleet.start({
    config: {
      nodes: { a: { watts: { idle: 50 } } },
      pools: { [pool]: { nodes: "a,b", keepAwake: 1, workloads } },
      energy: { pricePerKWh: 0.3, currency: "EUR" },
    },
  });
  onTestFinished(() => fleet.end());
  await fleet.join(["a"]);
  await until("energy is booked", async () => (await fleet.api("/energy")).total.usedKWh > 0);
  const run = (...args) => wakeherd([...args, "--data", fleet.data]);
  const [why, plan, table, csv, slip] = await Promise.all([
    run("power"),
    run("power", "--plan"),
    run("energy", "--by", "node"),
    run("energy", "--csv"),
    run("energy", "--since", "yesterday"),
  ]);
  expect(why.stdout).toMatch(/ a +up +keep-awake +the pool keeps 1 awake\n.* b +- +absent /);
  expect(plan.stdout).toBe("Nothing is to be switched in that time.\n");
  expect(table.stdout).toMatch(/^NODE .*SAVED EUR +WATTS\na .*(configured|rapl)/);
  expect(csv.stdout).toMatch(/^pool,onHours,.*,currency\n"'=HYPERLINK\(""x""\),1",0\.\d+,.*,EUR\n$/);
  expect(slip.status).toBe(2);

  const drain = await run("drain", "a", "--reason", "disk swap", "--json");
  expect(JSON.parse(drain.stdout)).toMatchObject([{ rule: null, node: "a", action: "drain", outcome: "succeeded" }]);
  expect(readFileSync(status, "utf8")).toBe("a disabled 0\n");
  expect((await run("cordons")).stdout).toMatch(/\na +drain +.* uncordon +disk swap/);
  expect((await run("uncordon", "a")).status).toBe(0);
  expect(readFileSync(status, "utf8")).toBe("a enabled 0\n");
}, 90_000);
