// The real gate and pools together, over workload managers in memory.
import { describe, expect, onTestFinished, test } from "vitest";
import { collectorConfigSchema } from "../../collector/config.ts";
import { Pools } from "../../collector/pools/pools.ts";
import { restartWeb, rig as gateRig } from "../actions/rig.ts";

const JOB = { name: "job 17", pin: { code: "job", reason: "job 17 runs on it" } };
const REPLICA = { name: "frontend", requests: { cpu: 0.1 } };
const [DRAIN, UNCORDON, REBOOT, SHUTDOWN] = ["drain", "uncordon", "reboot", "shutdown"].map((type) => ({ type }));

/** A drain takes away all that is not pinned. */
function manager(name, work) {
  const nodes = Object.fromEntries(Object.entries(work).map(([node, its]) => [node, { state: "enabled", work: its }]));
  const made = {
    name,
    nodes,
    reasons: [],
    survey: async () => {
      if (made.away) throw new Error("the connection failed");
      return { nodes: new Map(Object.entries(structuredClone(nodes))), waiting: [] };
    },
    cordon: async (node, reason) => {
      nodes[node].state = "disabled";
      made.reasons.push(reason);
    },
    drain: async (node) => void (nodes[node].work = nodes[node].work.filter(({ pin }) => pin)),
    uncordon: async (node) => void (nodes[node].state = "enabled"),
  };
  return made;
}

/** Only with an `external` manager is there a pool, and it keeps all of its nodes awake. */
async function site({ builtIn = [], external, nodes = 2, gate } = {}) {
  const rig = gateRig({ nodes, gate });
  rig.options.awaitsManagers = true;
  const setup = collectorConfigSchema(".").parse({
    pools: external ? { lab: { nodes: `n[1-${nodes}]`, keepAwake: nodes } } : {},
  });
  if (external) setup.pools.lab.workloads = external;
  const power = { status: () => ({}), measured() {}, request() {}, withdraw() {}, holdWakes() {} };
  let pools;
  const start = () => {
    const { scheduler, cordons } = rig.actions;
    const send = (node, { key }) => {
      rig.setState(node, "off");
      scheduler.answered(node, { key, status: "done", reason: "", output: "" });
    };
    scheduler.connect({ staggerMs: 0, objection: () => undefined, send });
    pools = new Pools(rig.core, setup, power, () => ({ between: () => [] }), { builtIn, cordons });
  };
  start();
  const timer = setInterval(() => void pools.turn(Date.now()), 1000);
  onTestFinished(() => clearInterval(timer));
  await rig.pass(2);
  return Object.assign(rig, {
    last: () => rig.actions.recent(1)[0],
    verdicts: () => pools.chosen("lab").flatMap((pool) => pool.plan.verdicts.map((verdict) => pool.why(verdict))),
    async restart() {
      const claims = rig.core.database.all("SELECT * FROM pool_disabled");
      pools.close();
      rig.crash();
      start();
      for (const claim of claims) pools.parts.store.claim(claim.manager, claim.node);
      await rig.pass(3);
      rig.setState([1, 2], "up");
    },
  });
}

describe("a person", () => {
  test("drains a node in all its managers, is told what it waits for across a restart, and gives it back", async () => {
    const [replicas, slurm] = [manager("the deployments", { n1: [REPLICA] }), manager("Slurm", { n1: [JOB], n2: [] })];
    const rig = await site({ builtIn: [replicas], external: slurm });
    await rig.ask("n1", { type: "drain", reason: "disk swap" });
    await rig.pass(5);
    await rig.restart();
    await rig.pass(15);
    expect(rig.last()).toMatchObject({ outcome: "pending", code: "job", reason: "job 17 runs on it" });
    expect(await rig.call("/cordons")).toMatchObject([{ node: "n1", by: "ana", waitsFor: "job 17 runs on it" }]);
    expect(replicas.nodes.n1).toEqual({ state: "disabled", work: [] });
    expect(slurm.reasons).toEqual(["drained by ana: disk swap"]);
    expect(rig.verdicts()).toContainEqual({ code: "cordoned", reason: "drained by ana: disk swap" });

    slurm.nodes.n1.work = [];
    await rig.pass(15);
    await rig.ask("n1", UNCORDON);
    await rig.pass(3);
    expect(rig.log()).toEqual(["n1 drain succeeded confirmed", "n1 uncordon succeeded confirmed"]);
    expect([replicas, slurm].map(({ nodes }) => nodes.n1.state)).toEqual(["enabled", "enabled"]);
  });

  test("cordons a node that is in no pool, even while it is off, and its work stays", async () => {
    const queue = manager("the queue", { n1: [REPLICA] });
    const rig = await site({ builtIn: [queue] });
    rig.setState(1, "off");
    await rig.ask("n[1-2]", { type: "cordon" });
    await rig.pass(30);
    expect(rig.log()).toEqual(["n1 cordon succeeded confirmed", "n2 cordon succeeded confirmed"]);
    expect(queue.nodes.n1).toEqual({ state: "disabled", work: [REPLICA] });
  });

  test("cannot uncordon what an administrator disabled in the manager, and hears so", async () => {
    const slurm = manager("Slurm", { n1: [], n2: [] });
    slurm.nodes.n1.state = "disabled";
    const rig = await site({ external: slurm });
    await rig.ask("n1", DRAIN);
    await rig.pass(3);
    await rig.ask("n1", UNCORDON);
    await rig.pass(15);
    expect(rig.log()).toEqual(["n1 drain succeeded confirmed", "n1 uncordon failed disabled"]);
    expect(slurm.nodes.n1.state).toBe("disabled");
  });

  test("has drained nodes counted against a budget", async () => {
    const rig = await site({ gate: { budgets: { all: { maxUnavailable: 1 } } } });
    await rig.ask("n[1-2]", DRAIN);
    await rig.pass(10);
    expect(rig.log()).toEqual(["n1 drain succeeded confirmed", "n2 drain pending budget"]);
    await rig.ask("n1", UNCORDON);
    await rig.pass(3);
    expect(rig.log()).toContain("n2 drain succeeded confirmed");
  });
});

describe("a rule", () => {
  const unwell = (rig, steps = [DRAIN], rule = "ecc") => rig.fire(1, { rule, steps });

  test("drains once however long its alert fires, and resumes the node when that resolves and nothing is paused", async () => {
    const slurm = manager("Slurm", { n1: [], n2: [] });
    const rig = await site({ external: slurm });
    unwell(rig, [{ type: "drain", reason: "bad memory" }]);
    await rig.pass(400);
    await rig.restart();
    expect([slurm.reasons, rig.alarms()]).toEqual([["drained by rule ecc: bad memory"], []]);
    await rig.call("/gate/pause", {});
    rig.resolve(1, "ecc");
    await rig.pass(15);
    expect(slurm.nodes.n1.state).toBe("disabled");
    await rig.call("/gate/resume", {});
    await rig.pass(5);
    expect(slurm.nodes.n1.state).toBe("enabled");
    expect(rig.log()).toEqual(["n1 drain succeeded confirmed", "n1 uncordon succeeded confirmed"]);
  });

  test.each([
    ["an administrator's drain", (_, slurm) => (slurm.nodes.n1.state = "disabled")],
    ["a person's cordon", (rig) => rig.ask("n1", { type: "cordon" })],
    ["another rule's drain", (rig) => unwell(rig, [DRAIN], "hot")],
  ])("never undoes %s", async (_, before) => {
    const slurm = manager("Slurm", { n1: [], n2: [] });
    const rig = await site({ external: slurm });
    await before(rig, slurm);
    await rig.pass(15);
    unwell(rig);
    await rig.pass(15);
    rig.resolve(1, "ecc");
    await rig.pass(15);
    unwell(rig, [UNCORDON], "well");
    await rig.pass(30);
    expect(rig.log().filter((line) => line.includes("uncordon succeeded"))).toHaveLength(2);
    expect(slurm.nodes.n1.state).toBe("disabled");
  });

  test.each([
    ["its alert is only withdrawn", DRAIN, "withdrawn"],
    ["it says so", { type: "drain", resume: false }, "resolved"],
  ])("leaves the node drained if %s, until an uncordon", async (_, step, ending) => {
    const slurm = manager("Slurm", { n1: [], n2: [] });
    const rig = await site({ external: slurm });
    unwell(rig, [step]);
    await rig.pass(5);
    rig.core.alerts.end("ecc 1", ending);
    await rig.pass(30);
    expect(await rig.call("/cordons")).toMatchObject([{ reason: "web is down", resumes: false, waitsFor: null }]);
    unwell(rig, [UNCORDON], "well");
    await rig.pass(5);
    expect(slurm.nodes.n1.state).toBe("enabled");
  });

  test("does not drain again what a person has uncordoned", async () => {
    const slurm = manager("Slurm", { n1: [JOB], n2: [] });
    const rig = await site({ external: slurm });
    unwell(rig, [DRAIN, REBOOT]);
    await rig.pass(5);
    await rig.ask("n1", UNCORDON);
    await rig.pass(120);
    expect(rig.log()).toEqual(["n1 drain failed uncordoned", "n1 uncordon succeeded confirmed"]);
    expect([slurm.nodes.n1.state, rig.begun()]).toEqual(["enabled", []]);
  });
});

describe.each([
  ["a person's", (rig, action) => rig.ask("n1", action, { force: true })],
  ["a rule's", (rig, action) => rig.fire(1, { steps: [action] })],
])("%s", (_, ask) => {
  test.each([SHUTDOWN, REBOOT])(
    "$type waits for a job, across a restart, and opens the node after its boot",
    async (action) => {
      const slurm = manager("Slurm", { n1: [JOB, REPLICA], n2: [] });
      const rig = await site({ builtIn: [slurm] });
      const hasBegun = () => rig.begun().length > 0 || rig.node(1).state === "off";
      await ask(rig, action);
      await rig.pass(20);
      await rig.restart();
      if (rig.core.alerts.get("web-down 1")) rig.fire(1);
      await rig.pass(400);
      expect(rig.log()).toEqual([`n1 ${action.type} pending job`]);
      expect([slurm.nodes.n1, slurm.reasons.length, hasBegun()]).toEqual([
        { state: "disabled", work: [JOB] },
        1,
        false,
      ]);
      slurm.nodes.n1.work = [];
      await rig.pass(15);
      expect([slurm.nodes.n1.state, hasBegun()]).toEqual(["disabled", true]);
      rig.resolve(1);
      rig.node(1).machineBoot = "boot 2";
      rig.setState(1, "up");
      await rig.pass(5);
      expect(slurm.nodes.n1.state).toBe("enabled");
    },
  );

  test("shutdown waits for a manager that does not answer", async () => {
    const slurm = manager("Slurm", { n1: [], n2: [] });
    const rig = await site({ external: slurm });
    slurm.away = true;
    await ask(rig, SHUTDOWN);
    await rig.pass(60);
    expect(rig.log()).toEqual(["n1 shutdown pending no-manager"]);
  });

  test("shutdown waits for a manager that leaves the node out, as a broken status script does", async () => {
    const slurm = manager("Slurm", { n1: [JOB], n2: [] });
    const rig = await site({ external: slurm });
    delete slurm.nodes.n1;
    await rig.pass(15);
    await ask(rig, SHUTDOWN);
    await rig.pass(60);
    expect(rig.log()).toEqual(["n1 shutdown pending unlisted"]);
  });

  test("shutdown can be rejected while it waits, which opens the node again", async () => {
    const slurm = manager("Slurm", { n1: [JOB], n2: [] });
    const rig = await site({ external: slurm });
    await ask(rig, SHUTDOWN);
    await rig.pass(5);
    await rig.call("/actions/reject", { ids: "all" });
    await rig.pass(60);
    expect([rig.log(), slurm.nodes.n1.state]).toEqual([["n1 shutdown refused rejected"], "enabled"]);
  });
});

describe("a node that is down, and may only be cut off from the collector,", () => {
  const CYCLE = { type: "power-cycle" };
  async function down(work) {
    const slurm = manager("Slurm", { n1: work, n2: [] });
    const rig = await site({ external: slurm });
    rig.setState(1, "down");
    return { rig, slurm };
  }

  test.each([
    ["a rule's power cycle", (rig) => rig.fire(1, { steps: [CYCLE] })],
    ["a person's shutdown", (rig) => rig.ask("n1", SHUTDOWN)],
  ])("holds %s until its manager has given up the job, and for no other work", async (_, ask) => {
    const { rig, slurm } = await down([JOB]);
    await ask(rig);
    await rig.pass(60);
    expect([rig.last().code, rig.node(1).state]).toEqual(["job", "down"]);
    slurm.nodes.n1.work = [{ ...REPLICA, pin: { code: "budget", reason: "none can be spared" } }];
    await rig.pass(15);
    expect(rig.node(1).state).toBe("off");
  });

  test("is power-cycled at once by force", async () => {
    const { rig } = await down([JOB]);
    await rig.ask("n1", CYCLE, { force: true });
    await rig.pass(1);
    expect(rig.node(1).state).toBe("off");
  });
});

test("a shutdown without a drain waits for an MPI run, as for any job", async () => {
  const run = { name: "run 3", pin: { code: "reservation", reason: "run 3 has reserved it" } };
  const rig = await site({ builtIn: [manager("MPI placement", { n1: [run] })] });
  await rig.ask("n1", SHUTDOWN, { drain: false });
  await rig.pass(15);
  expect(rig.log()).toEqual(["n1 shutdown pending reservation"]);
});

describe("a shutdown or reboot that waits for a job", () => {
  async function waiting(action, terms, gate) {
    const slurm = manager("Slurm", { n1: [JOB], n2: [JOB] });
    const rig = await site({ external: slurm, gate });
    await rig.ask("n1", action, terms);
    await rig.pass(5);
    return { rig, slurm };
  }

  test("lapses in its time", async () => {
    const { rig, slurm } = await waiting(SHUTDOWN, { within: "1m" });
    await rig.pass(60);
    expect([rig.last().code, rig.last().reason]).toEqual(["lapsed", expect.stringContaining("job 17 runs on it")]);
    expect([rig.node(1).state, slurm.nodes.n1.state]).toEqual(["up", "enabled"]);
  });

  test("holds back further reboots, but no repair", async () => {
    const { rig, slurm } = await waiting(REBOOT, {}, { concurrency: 1 });
    await rig.ask("n2", REBOOT);
    await rig.ask("n1", restartWeb);
    await rig.pass(5);
    expect(rig.log()).toEqual(["n1 reboot pending job", "n2 reboot pending queued", "n1 restart succeeded confirmed"]);
    expect(slurm.nodes.n2.state).toBe("enabled");
  });

  test("is overtaken by an emergency", async () => {
    const { rig } = await waiting(SHUTDOWN);
    rig.fire(1, { steps: [{ type: "shutdown", emergency: true }] });
    await rig.pass(1);
    expect(rig.node(1).state).toBe("off");
  });

  test("does so without a drain too, which gives up all other work", async () => {
    const { rig, slurm } = await waiting(SHUTDOWN, { drain: false });
    slurm.away = true;
    await rig.pass(15);
    expect(rig.log()).toEqual(["n1 shutdown pending job"]);
    Object.assign(slurm, { away: false }).nodes.n1.work = [REPLICA];
    await rig.pass(15);
    expect(slurm.nodes.n1.work).toEqual([REPLICA]);
    expect(rig.node(1).state).toBe("off");
  });
});
