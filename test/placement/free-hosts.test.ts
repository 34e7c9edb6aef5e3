import { expect, test } from "vitest";
import { freeHosts } from "../../collector/placement/free-hosts.ts";
import { Reservations } from "../../collector/placement/reservations.ts";
import { Runs } from "../../collector/placement/runs.ts";
import { readStatus } from "../../collector/workloads/slurm/status.ts";
import { Rig } from "../pools/rig.ts";

/** Four hosts that are on, in a real pool. */
function pooled({ manager, others = [] }) {
  const rig = new Rig({ state: "up", manager, pool: { keepAwake: 4 } });
  const { core } = rig;
  for (const node of core.fleet.all()) node.addresses = [`192.0.2.${node.id}`];
  const runs = new Runs(core);
  const reservations = new Reservations(core.fleet, runs, ["lab"]);
  rig.builtIn = [...others, reservations];
  rig.pools.close();
  rig.start();
  const sources = { core, runs, reservations, others, cordons: { wishOf() {} }, power: { status: () => ({}) } };
  return async (time) => {
    await rig.until(time);
    const { ready, leftOut } = await freeHosts(sources, {});
    return [ready.map(({ name }) => name).join(), leftOut];
  };
}

test("a host is not free while Slurm has a job on it, or cannot say", async () => {
  let lines = ["node n1|MIXED|", "node n2|IDLE|", "node n3|IDLE|", "node n4|IDLE|", "job 7|RUNNING|n[1-2]"];
  const survey = async () => {
    if (!lines) throw new Error("slurmctld is away");
    return { nodes: new Map(readStatus(lines).map(({ name, standing }) => [name, standing])), waiting: [] };
  };
  const freeAt = pooled({ manager: { name: "Slurm", survey } });
  expect(await freeAt("08:01")).toEqual(["n3,n4", "2 busy with other work (n1, n2)"]);
  lines = undefined;
  expect(await freeAt("08:02")).toEqual([
    "",
    "2 busy with other work (n1, n2), 2 whose workload manager does not answer (n3, n4)",
  ]);
});

test("a booked job takes a host, and an idle worker does not", async () => {
  const nodes = new Map([
    ["n1", { state: "enabled", work: [], pin: { code: "job", reason: "a job is about to run on it" } }],
    ["n2", { state: "enabled", work: [{ name: "vm", requests: { cpu: 1 }, expendable: true }] }],
  ]);
  const freeAt = pooled({ others: [{ name: "the job queue", survey: async () => ({ nodes, waiting: [] }) }] });
  expect(await freeAt("08:01")).toEqual(["n2,n3,n4", "1 busy with other work (n1)"]);
});
