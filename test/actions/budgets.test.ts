import { expect, test } from "vitest";
import { restartWeb, rig, upTo } from "./rig.ts";

const under = (budget, nodes) => rig({ nodes, gate: { budgets: { shop: { service: "web", ...budget } } } });
const nodesOf = (r) => r.begun().map(({ node }) => node);

test.each([
  [{ minAvailable: "34%" }, 3, 1],
  [{ maxUnavailable: "30%" }, 7, 3],
  [{ minAvailable: "7%" }, 15, 13],
  [{ minAvailable: 2 }, 5, 3],
  [{ maxUnavailable: 0 }, 3, 0],
  [{ minAvailable: "100%" }, 3, 0],
])("%j of %i lets %i go at once", async (budget, nodes, going) => {
  const r = under(budget, nodes);
  for (const id of upTo(nodes)) r.fire(id);
  await r.pass(5);
  expect(nodesOf(r)).toEqual(upTo(going));
  expect(r.log().slice(going)).toEqual(
    upTo(nodes)
      .slice(going)
      .map((id) => `n${id} restart pending budget`),
  );
});

test.each([{ service: "web" }, { service: undefined }])(
  "%j: the next waits until the last works again",
  async (budget) => {
    const r = under({ ...budget, maxUnavailable: 1 }, 3);
    r.answer = (id) => (r.set(id, { shop: NaN }), { status: "done" });
    await r.ask("n[1-3]");
    await r.pass(300);
    expect(nodesOf(r)).toEqual([1]);
    r.set(1, { shop: 1 });
    await r.pass(1);
    expect(nodesOf(r)).toEqual([1, 2]);
  },
);

test("a budget on nodes holds a stop of one service on all of them, and nothing else because of it", async () => {
  const r = under({ service: undefined, maxUnavailable: 1 }, 3);
  r.answer = (id, { action }) => (
    r.set(id, { web: action.type === "stop" ? "stopped" : "running" }),
    { status: "done" }
  );
  await r.ask("n[1-3]", { type: "stop", service: "web" });
  await r.pass(60);
  expect(nodesOf(r)).toEqual([1]);
  await r.ask("n2", { type: "restart", service: "db" });
  await r.pass(5);
  expect(nodesOf(r)).toEqual([1, 2]);
});

test("a reading from before the restart does not give the share back", async () => {
  const r = under({ maxUnavailable: 1 }, 2);
  await r.pass(0.1);
  r.fire(1);
  r.fire(2);
  await r.pass(0.1);
  r.resolve(1);
  r.machines.get(1).web = "starting";
  await r.pass(10);
  expect(nodesOf(r)).toEqual([1]);
});

test.each([{ maxUnavailable: 1 }, { maxUnavailable: 0 }, { maxUnavailable: 1, service: undefined }])(
  "%j repairs dead services one at a time",
  async (budget) => {
    const r = under(budget, 3);
    for (const id of upTo(3)) {
      r.set(id, id === 2 ? { shop: 0 } : { web: "failed" });
      r.fire(id);
    }
    for (const id of upTo(3)) {
      await r.pass(2);
      expect(nodesOf(r)).toEqual(upTo(id));
      r.set(id, { web: "running", shop: 1 });
      r.resolve(id);
    }
  },
);

test("every node has its first try before any has its second", async () => {
  const r = under({ maxUnavailable: 1 }, 4);
  for (const id of upTo(4)) r.fire(id);
  await r.pass(140);
  expect(nodesOf(r)).toEqual([1, 2, 3, 4, 1]);
});

test("a service's budget holds reboots and named commands, but not other services or other nodes", async () => {
  const r = under({ select: { nodes: "n[1-2]" }, minAvailable: 2 }, 3);
  await r.ask("n1", { type: "reboot" });
  await r.ask("n2", { type: "run", command: "tidy" });
  await r.ask("n1", { type: "restart", service: "db" });
  await r.ask("n3", restartWeb);
  expect(r.begun()).toMatchObject([{ action: { service: "db" } }, { node: 3 }]);
  const covered = [
    [1, "web"],
    [1, "db"],
    [3, "web"],
  ].map(([id, service]) => r.actions.underBudget(r.node(id), service));
  expect(covered).toEqual([true, false, false]);
});

test("a node that is down or unknown uses the budget up", async () => {
  const r = under({ maxUnavailable: 1 }, 3);
  r.setState(3, "unknown");
  const [entry] = await r.ask("n1");
  expect(entry.reason).toBe('the budget "shop" keeps 2 of 3 available, and this would leave 1');
});

test("an action in flight keeps its share across a crash", async () => {
  const r = under({ maxUnavailable: 1 }, 2);
  r.answer = () => ({ status: "running" });
  await r.ask("n[1-2]");
  r.crash();
  r.setState([1, 2], "up");
  await r.pass(600);
  expect(nodesOf(r)).toEqual([1]);
  expect((await r.call("/gate")).budgets).toEqual([{ name: "shop", members: 2, keep: 1, available: 1, inFlight: 1 }]);
});

test("no more than the concurrency are in flight, and the queue keeps its order", async () => {
  const r = rig({ nodes: 50 });
  for (const id of upTo(50)) r.fire(id);
  await r.pass();
  expect(nodesOf(r)).toEqual(upTo(20));
  r.resolve(7);
  await r.pass();
  expect(nodesOf(r)).toEqual(upTo(21));
});

test("a person goes to the front of the queue", async () => {
  const r = rig({ nodes: 4, gate: { concurrency: 1 } });
  for (const id of upTo(3)) r.fire(id);
  await r.ask("n4");
  r.resolve(1);
  await r.pass(2);
  expect(nodesOf(r)).toEqual([1, 4, 2]);
});

test("a budget that guards nothing is an alert until it does", async () => {
  const r = under({ service: "Web", maxUnavailable: 1 }, 1);
  await r.pass(60);
  expect([...r.core.alerts.all()].map(({ message }) => message)).toEqual([
    'the budget "shop" guards nothing: none of its nodes has the service "Web"; did you mean "web"?',
  ]);
  r.node(1).offer.services.push({ name: "Web" });
  await r.pass(60);
  expect([...r.core.alerts.all()]).toEqual([]);
});
