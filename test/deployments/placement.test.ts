import { expect, test } from "vitest";
import { surveyOf } from "../../collector/deployments/survey.ts";
import { Rig } from "./rig.ts";

test("replicas spread over the nodes, and what finds no room says why", () => {
  expect(new Rig({ a: { replicas: 7 } }).run().layout()).toEqual({ n1: 3, n2: 2, n3: 2 });
  const rig = new Rig({ a: { replicas: 10, requests: { cpu: 0.1 } } }, { capacity: { cpu: 0.3 } }).run();
  expect(rig.layout()).toEqual({ n1: 3, n2: 3, n3: 3 });
  expect(rig.get().tally.waits).toEqual(["no node can take 1 replica: 3 are without room for 0.1 cores"]);
});

test("memory and ports limit a node too", () => {
  const capacity = { cpu: 4, memory: 2 ** 30 };
  expect(new Rig({ a: { replicas: 9, requests: { memory: "400M" } } }, { capacity }).run().available()).toBe(6);
  const rig = new Rig({ a: { replicas: 9, ports: "81-82" } }, { nodes: "n[1-2]" }).run();
  expect(rig.endpoints()).toEqual(["n1:81", "n1:82", "n2:81", "n2:82"]);
});

test("a node gets no replica of a template that its own config does not allow", () => {
  const rig = new Rig({ a: {} }, { nodes: "n1" });
  rig.templates = ["other@.service"];
  rig.startCollector();
  expect(rig.run().log).toEqual([]);
  expect(rig.get().tally.waits[0]).toContain('n1 is without a@.service under "templates" in its config');
});

const labels = { n1: { rack: "x" }, n2: { rack: "x" }, n3: { rack: "y", disk: "ssd" } };

test("a required label binds, and a preferred one gives way when its nodes are full", () => {
  const layoutBy = (kind) =>
    new Rig({ a: { replicas: 3, requests: { cpu: 2 }, [kind]: { labels: { disk: "ssd" } } } }, { labels })
      .run()
      .layout();
  expect(layoutBy("require")).toEqual({ n3: 2 });
  expect(layoutBy("prefer")).toEqual({ n1: 1, n3: 2 });
});

test("replicas spread over a label's values, on the way up and down", () => {
  const rig = new Rig({ a: { replicas: 8, spreadBy: "rack" } }, { labels }).run();
  expect(rig.layout()).toEqual({ n1: 2, n2: 2, n3: 4 });
  rig.planner.fix(rig.get(), 4, "ana", rig.now);
  expect(rig.run().layout()).toEqual({ n1: 1, n2: 1, n3: 2 });
});

test("required affinity binds both deployments, whichever comes first", () => {
  const apart = new Rig({ a: { replicas: 2, require: { apartFrom: ["b"] } }, b: { replicas: 3 } }).run();
  expect([apart.layout("a"), apart.layout("b")]).toEqual([{ n1: 1, n2: 1 }, { n3: 3 }]);
  const near = new Rig(
    { a: { replicas: 2, require: { with: ["b"] } }, b: { require: { labels: { disk: "ssd" } } } },
    { labels },
  );
  expect(near.run().layout("a")).toEqual({ n3: 2 });
  expect(new Rig({ a: { replicas: 4, require: { apartFrom: ["a"] } } }).run().available()).toBe(3);
});

test("preferred affinity is followed where it can be", () => {
  const beside = (prefer, cpu) => new Rig({ b: {}, a: { replicas: 3, requests: { cpu }, prefer } }).run().layout();
  expect(beside({ with: ["b"] }, 2)).toEqual({ n1: 2, n2: 1 });
  expect(beside({ apartFrom: ["b"] }, 1)).toEqual({ n2: 2, n3: 1 });
  expect(beside({ apartFrom: ["b"] }, 4)).toEqual({ n1: 1, n2: 1, n3: 1 });
});

test("the pool hears what waits, and counts a replica that is being replaced once", () => {
  const rig = new Rig({ a: { replicas: 2, requests: { cpu: 3 } } });
  rig.set("n3", "off");
  rig.run().drain("n1");
  const { nodes, waiting } = surveyOf(rig.run().planner);
  expect(waiting).toMatchObject([
    { name: "a", count: 1, requests: { cpu: 3 }, nodes: new Set(["n1", "n3"]), pool: "web" },
  ]);
  expect(nodes.get("n1")).toMatchObject({ state: "disabled", work: [{ name: "a", expendable: true }] });
  expect(nodes.get("n1").waitsFor).toBe(
    "a: no node can take 1 replacement: n1 is cordoned, n2 is without room for 3 cores, n3 is off",
  );
  rig.set("n3", "up");
  expect(surveyOf(rig.run().planner).nodes.get("n1").work).toEqual([]);
});
