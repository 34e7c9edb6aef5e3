import { expect, test } from "vitest";
import { surveyOf } from "../../collector/deployments/survey.ts";
import { configOf, Rig } from "./rig.ts";

const web = (more) => ({ a: { replicas: 3, ports: "81-89", ...more } });
const story = (rig, from) => rig.log.slice(from).map(({ verb, node }) => `${verb} ${node}`);

test.each(["unknown", "suspect", "silent", "stopping"])(
  "the replicas of a node that is %s stay as they are",
  (state) => {
    const rig = new Rig(web()).run();
    rig.set("n1", state);
    expect(story(rig.run(900), 3)).toEqual([]);
    expect(rig.endpoints()).toEqual(["n1:81", "n2:81", "n3:81"]);
  },
);

test("those of a node that is down are replaced at once, and the surplus goes when it returns", () => {
  const rig = new Rig(web()).run();
  rig.set("n1", "down");
  expect(story(rig.run(1), 3)).toEqual(["start n2"]);
  expect(rig.run().endpoints()).toEqual(["n2:81", "n2:82", "n3:81"]);
  rig.set("n1", "up");
  expect(rig.run().layout()).toEqual({ n1: 1, n2: 1, n3: 1 });
  expect(rig.decisions).toMatchObject([{ kind: "replace", reason: "n1 is down, and had 1 of its replicas" }]);
});

test("what a node has lost in a power cut is cleared away when it returns, and counts as no failure", () => {
  const rig = new Rig(web()).run();
  rig.set("n1", "down");
  for (const replica of rig.run().agents.get("n1").values()) replica.phase = "failed";
  rig.set("n1", "up");
  expect(story(rig.run(), 4)).toEqual(["stop n1"]);
  expect(rig.decisions).toHaveLength(1);
});

test("no working replica is stopped on the word of those that are out of sight", () => {
  const rig = new Rig(web({ budget: { maxUnavailable: "100%" } })).run();
  for (const node of ["n1", "n2"]) rig.set(node, "unknown");
  rig.planner.fix(rig.get(), 1, "ana", rig.now);
  expect(story(rig.run(), 3)).toEqual([]);
});

test("a collector that has forgotten everything adopts what runs, and leaves alone what its config lacks", () => {
  const rig = new Rig({ ...web(), b: {} }).run();
  rig.startCollector(configOf(web()));
  expect(story(rig.run(), 4)).toEqual([]);
  expect(rig.available()).toBe(3);
  expect(surveyOf(rig.planner).nodes.get("n1").work[0]).toMatchObject({
    name: "b@1.service",
    pin: { code: "unmanaged" },
  });
});

test("a node outside the pool cannot put itself among the endpoints", () => {
  const rig = new Rig(web()).run();
  rig.set("intruder", "up");
  rig.agents.set("intruder", new Map(rig.agents.get("n1")));
  expect(rig.run().endpoints()).toEqual(["n1:81", "n2:81", "n3:81"]);
});

test("changed settings replace the replicas one by one", () => {
  const rig = new Rig(web({ replicas: 2 })).run();
  rig.startCollector(configOf(web({ replicas: 2, requests: { cpu: 1 } })));
  expect(story(rig.run(60), 2).map((step) => step.split(" ")[0])).toEqual(["start", "start", "stop", "stop"]);
  expect([...rig.get().replicas].map(({ spec }) => spec.requests.cpu)).toEqual([1, 1]);
});

test("a drain starts the replacement, withdraws the endpoint, waits for the load balancer, lingers and stops", () => {
  const rig = new Rig(web({ replicas: 1 }));
  rig.follow("a");
  rig.run().drain("n1");
  rig.fate = () => "starting";
  expect(story(rig.run(), 1)).toEqual(["start n2"]);
  expect(rig.get().tally.waits).toEqual(["a@81.service on n2 is not ready"]);
  rig.fate = () => "ready";
  rig.balancer.fault = "nginx refuses";
  expect(story(rig.run(), 2)).toEqual([]);
  expect(rig.get().tally.waits[0]).toMatch(/on n1 is withdrawn, and lb has yet to take it out.*nginx refuses/);
  rig.balancer.fault = undefined;
  expect(story(rig.run(6), 2)).toEqual([]);
  expect(rig.balancer.endpoints).toEqual([{ node: "n2", address: "n2", port: 81 }]);
  expect(story(rig.run(1), 2)).toEqual(["stop n1"]);
});

test("a rolling restart to a version that fails keeps every old replica", () => {
  const rig = new Rig(web()).run();
  const before = rig.endpoints();
  rig.fate = () => "failed";
  rig.planner.restart(rig.get(), "ana", rig.now);
  expect(rig.run(600).endpoints()).toEqual(before);
  rig.fate = () => "ready";
  rig.planner.restart(rig.get(), "ana", rig.now);
  expect([...rig.run(60).get().replicas].map(({ spec }) => spec.round)).toEqual([2, 2, 2]);
});

test("where no replacement fits beside its forerunner, a restart stops one first, unless the budget forbids it", () => {
  const restarted = (budget) => {
    const rig = new Rig(web({ ports: 80, budget })).run();
    rig.planner.restart(rig.get(), "ana", rig.now);
    return rig.run(90);
  };
  expect(story(restarted({ maxUnavailable: 1 }), 3)).toEqual(
    ["n1", "n2", "n3"].flatMap((node) => [`stop ${node}`, `start ${node}`]),
  );
  const held = restarted({ maxUnavailable: 0 });
  expect(story(held, 3)).toEqual([]);
  expect(held.get().tally.waits).toContain("its budget keeps 3 available, so none can stop first");
});

test.each([
  [3, { minAvailable: "34%" }, 2],
  [7, { maxUnavailable: "30%" }, 4],
  [5, { maxUnavailable: 1 }, 4],
])("of %i replicas, %j keeps %i", (replicas, budget, keep) => {
  expect(new Rig({ a: { replicas, budget } }).get().keep).toBe(keep);
});

test("a scale-down waits for the budget, and a drain meanwhile still ends", () => {
  const rig = new Rig(web({ budget: { minAvailable: 2 } })).run();
  rig.planner.fix(rig.get(), 1, "ana", rig.now);
  expect(rig.run().get().tally).toMatchObject({
    available: 2,
    waits: ["its budget keeps 2 available, though 1 would do"],
  });
  rig.drain("n1");
  expect(rig.run().layout()).toEqual({ n2: 1, n3: 1 });
});

test("a crash loop backs off, and is forgiven once the replicas last", () => {
  const rig = new Rig(web());
  rig.fate = () => "failed";
  const times = [
    ...new Set(
      rig
        .run(1000)
        .log.filter(({ verb }) => verb === "start")
        .map(({ time }) => time),
    ),
  ];
  // A start takes two turns to fail.
  expect(times.slice(1).map((time, at) => (time - times[at]) / 1000 - 2)).toEqual([0, 10, 20, 40, 80, 160, 300, 300]);
  expect(surveyOf(rig.planner).waiting).toEqual([]);
  rig.fate = () => "ready";
  expect(rig.run(1100).available()).toBe(3);
  expect(rig.get().memory.crashes.count).toBe(0);
});

test("a replica that never gets ready is replaced, on another node", () => {
  const rig = new Rig(web({ replicas: 1 }));
  rig.fate = (node) => (node === "n1" ? "starting" : "ready");
  expect(rig.run(119).layout()).toEqual({ n1: 1 });
  expect(rig.run(20).layout()).toEqual({ n2: 1 });
});

test("nothing is started or stopped while the gate holds it, but what a person asks for passes a silence", () => {
  const rig = new Rig(web()).run();
  rig.hold = (_, asked) => (asked ? undefined : "silenced");
  rig.set("n1", "down");
  expect(story(rig.run(), 3)).toEqual([]);
  expect(rig.get().tally.waits).toEqual(["a start is held: silenced"]);
  rig.drain("n2");
  expect(rig.run().layout()).toEqual({ n1: 1, n3: 3 });
  rig.hold = () => "paused";
  rig.planner.fix(rig.get(), 0, "ana", rig.now);
  expect(rig.run().available()).toBe(3);
});
