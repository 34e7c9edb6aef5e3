import type { TestContext } from "vitest";
import { CHECKOUT } from "./daemon.ts";
import { readingTimes, replayed } from "./failover-rig.ts";
import { Fleet, RULES, type CollectorSetup } from "./fleet.ts";
import type { Host } from "./host.ts";
import { Lab } from "./lab.ts";

/** A lab for one test, with a collector on `head`. If the test fails, the daemons' logs are printed. */
export async function startStory(
  { onTestFinished, task }: TestContext,
  names: readonly string[],
  prepare: (head: Host, hosts: Host[]) => Promise<CollectorSetup> = async () => ({}),
) {
  const lab = await Lab.start();
  const all: Host[] = [];
  onTestFinished(async () => {
    for (const host of task.result?.state === "fail" ? all : []) {
      console.error(`${task.name}: ${host.name}\n${(await host.run("cat /var/log/wakeherd-*")).stdout}`);
    }
    await lab.end();
  });
  const [head, ...hosts] = await lab.addHosts(["head", ...names], { light: true });
  all.push(head, ...hosts);
  const setup = { rules: {}, ...(await prepare(head, hosts)) };
  // The other shipped rules would judge this machine's own CPU, memory and disks.
  await head.exec(`mkdir -p ${RULES}; cp ${CHECKOUT}/rules/nodes.json ${RULES}`);
  return { lab, head, hosts, fleet: await Fleet.start(head, setup) };
}

/** A busy machine may make an agent skip a tick or two. `audit` counts single frames. */
const LONGEST_STEP_MS = 4000;
const SHORTEST_STEP_MS = 100;

/** What a query shows: the steps between a node's readings, up to now, that are gaps or repeats. */
export async function unevenSteps(fleet: Fleet, hosts: readonly Host[]): Promise<string[]> {
  await replayed(hosts);
  const faults: string[] = [];
  for (const host of hosts) {
    const now = Date.now();
    const times = await readingTimes(fleet, host);
    if (now - (times.at(-1) ?? 0) > LONGEST_STEP_MS) faults.push(`${host.name} has no recent reading`);
    for (const [index, time] of times.slice(1).entries()) {
      const step = time - times[index]!;
      if (step > LONGEST_STEP_MS || step < SHORTEST_STEP_MS) {
        faults.push(`${host.name}: ${step} ms before ${new Date(time).toISOString()}`);
      }
    }
  }
  return faults;
}
