import { expect, test } from "vitest";
import { alarm, checkDown, lostSight, nodeDown, offer, serviceDown } from "./alerts.ts";
import { scene } from "./scene.ts";

const shop = () => [
  { offer: offer({ web: ["api"], api: ["n2/db"], mail: ["gone/relay"] }, { shop: "web" }) },
  { offer: offer({ db: [] }, { ping: "db" }), domain: "cellar" },
];

test("500 node failures, and their domain's failure 2 s later, are one notice", () => {
  const s = scene(Array.from({ length: 500 }, () => ({ state: "down" })));
  const failures = Array.from({ length: 500 }, (_, index) => nodeDown(index + 1));
  s.put(...failures);
  s.pass(2);
  s.put(lostSight("lab"));
  s.pass(600);
  expect(s.notices).toMatchObject([[{ status: "firing", item: { key: "lost lab" }, covers: { count: 500 } }]]);

  s.end(lostSight("lab"));
  s.pass(4);
  s.end(failures.slice(1));
  expect(s.pass(600)).toEqual([["resolved lost lab"], ["firing node-down 1"]]);
});

test("node failures that turn unknown or resolve as their domain is lost are covered too", () => {
  const s = scene([{ state: "unknown" }, { state: "unknown" }]);
  s.put(nodeDown(1), nodeDown(2));
  s.pass(2);
  s.put(lostSight("lab"), nodeDown(1, null, { state: "unknown" }));
  s.end(nodeDown(2));
  expect(s.pass(600)).toEqual([["firing lost lab"]]);
});

test("a lost domain covers neither another domain nor its own nodes that are still heard", () => {
  const s = scene([{}, { domain: "cellar", state: "down" }]);
  s.put(lostSight("lab"), alarm("disk", 1), nodeDown(2));
  expect(s.pass(60)).toEqual([["firing lost lab", "firing disk 1", "firing node-down 2"]]);
});

test("the lost fleet covers its lost domains and their nodes", () => {
  const s = scene([{ state: "down" }]);
  s.put(nodeDown(1), lostSight("lab"), lostSight("cellar"), lostSight(undefined));
  expect(s.pass(60)).toEqual([["firing lost fleet"]]);
  expect(s.notices[0][0].covers.count).toBe(3);
});

test.each(["down", "silent"])("a %s node covers the services and checks that failed just before", (state) => {
  const s = scene(shop());
  s.put(serviceDown(1, "mail"), checkDown(1, "shop"));
  s.pass(3);
  s.setState(1, "suspect");
  s.pass(20);
  s.setState(1, state);
  s.put(nodeDown(1, state));
  s.pass(600);
  expect(s.notices).toMatchObject([[{ item: { key: "node-down 1" }, covers: { count: 2 } }]]);
});

test("a late alert does not leave with an older one before its cause can show", () => {
  const s = scene(shop());
  s.put(alarm("cpu", 2));
  s.pass(9);
  s.put(serviceDown(1, "web"));
  expect(s.pass(3)).toEqual([["firing cpu 2"]]);
  s.put(nodeDown(1));
  expect(s.pass(60)).toEqual([["firing node-down 1"]]);
});

test("a cover holds across a restart, and what still fires when it ends is sent", () => {
  const s = scene(shop());
  s.put(nodeDown(1), serviceDown(1, "mail"), serviceDown(1, "web"));
  s.pass(60);
  s.restart();
  s.put(serviceDown(1, "mail"), serviceDown(1, "web"));
  expect(s.pass(60)).toEqual([]);
  s.end(nodeDown(1));
  s.pass(12);
  s.end(serviceDown(1, "web"));
  s.pass(60);
  expect(s.notices.flat().map(({ status, item }) => `${status} ${item.key}`)).toEqual([
    "firing node-down 1",
    "resolved node-down 1",
    "firing mail 1",
  ]);
});

test("a service that fails as its agent falls silent waits for that alert's minute", () => {
  const s = scene([{ state: "silent" }]);
  s.put(serviceDown(1, "web"));
  s.pass(70);
  s.put(nodeDown(1, "silent"));
  expect(s.pass(60)).toEqual([["firing node-down 1"]]);
});

const gaveUp = (unmended) => alarm("wakeherd.gave-up", unmended.node, { unmended });

test.each([
  ["that repair gave up on a dead node", nodeDown(1), gaveUp(nodeDown(1))],
  ["that repair gave up on a failed service", serviceDown(1, "web"), gaveUp(checkDown(1, "shop"))],
  ["a built-in alert on a dead node", nodeDown(1), alarm("wakeherd.conflict", 1)],
])("%s is still news", (_, known, news) => {
  const s = scene(shop());
  s.put(known);
  s.pass(60);
  s.put(news);
  expect(s.pass(60)).toEqual([[`firing ${news.key}`]]);
});

test("that repair gave up on a service covers what depends on it, failed repairs included", () => {
  const s = scene(shop());
  s.put(gaveUp(serviceDown(1, "api")), gaveUp(serviceDown(2, "db")), checkDown(1, "shop"));
  expect(s.pass(60)).toEqual([["firing wakeherd.gave-up 2"]]);
});

test.each([
  ["a service", serviceDown(2, "db")],
  [
    "an exited service",
    alarm("db", 2, { evidence: [{ fact: "service.state", params: { name: "db" }, value: "exited" }] }),
  ],
  ["a service's check", checkDown(2, "ping")],
  ["a service's node", nodeDown(2)],
  ["a service's domain", lostSight("cellar")],
])("%s covers what depends on it, on another node and through a service without an alert", (_, cause) => {
  const s = scene(shop());
  if (cause.domain) s.setState(2, "unknown");
  s.put(checkDown(1, "shop"), serviceDown(1, "web"), cause, serviceDown(1, "mail"));
  expect(s.pass(60)).toEqual([[`firing ${cause.key}`, "firing mail 1"]]);
});

test("a service covers its own check, which fails later", () => {
  const s = scene(shop());
  s.put(serviceDown(1, "web"));
  s.pass(15);
  s.put(checkDown(1, "shop"));
  expect(s.pass(60)).toEqual([]);
});

test("a service that is only strained covers nothing", () => {
  const s = scene(shop());
  const evidence = [
    { fact: "service.up", params: { name: "db" }, value: true },
    { fact: "service.memoryBytes", params: { name: "db" }, value: 9e9 },
  ];
  s.put(alarm("fat", 2, { evidence }), serviceDown(1, "api"));
  expect(s.pass(60)).toEqual([["firing fat 2", "firing api 1"]]);
});

test("an alert about two failed services needs a cause for both", () => {
  const s = scene(shop());
  const evidence = [...serviceDown(1, "api").evidence, ...serviceDown(1, "mail").evidence];
  s.put(serviceDown(2, "db"), alarm("both", 1, { evidence }));
  expect(s.pass(60)).toEqual([["firing db 2", "firing both 1"]]);
});

test("in a cycle of dependencies the first to fail is sent, and reminded of", () => {
  const s = scene([{ offer: offer({ a: ["b"], b: ["c"], c: ["a"], d: ["a", "d"] }) }], { remindMs: 100_000 });
  s.put(serviceDown(1, "d"), serviceDown(1, "a"), serviceDown(1, "b", { firedAt: 5 }), serviceDown(1, "c"));
  expect(s.pass(150)).toEqual([["firing b 1"], ["reminder b 1"]]);
  expect(s.notices[0][0].covers.count).toBe(3);
});

test("a chain of 10,000 services is one entry", () => {
  const s = scene(Array.from({ length: 10_000 }, (_, index) => ({ offer: offer({ link: [`n${index + 2}/link`] }) })));
  for (let id = 1; id <= 10_000; id++) s.put(serviceDown(id, "link"));
  expect(s.pass(10)).toEqual([["firing link 10000"]]);
});

test.each([
  ["not routed here", () => {}],
  ["silenced", (s) => (s.silenced.add("node-down 1"), s.put(nodeDown(1)))],
  ["withdrawn before it is sent", (s) => (s.put(nodeDown(1)), s.pass(5), s.end(nodeDown(1), "withdrawn"))],
  ["refused by the receiver", (s) => (s.put(nodeDown(1)), s.pass(12), s.refuseLast())],
])("a cause that is %s covers nothing", (_, happen) => {
  const s = scene([{ state: "down" }]);
  s.put(serviceDown(1, "web"));
  happen(s);
  expect(s.pass(60)).toEqual([["firing web 1"]]);
});

test("a warning does not stand in for a page", () => {
  const s = scene(shop());
  s.put(serviceDown(2, "db", { level: "warn" }), serviceDown(1, "api"));
  expect(s.pass(60)).toEqual([["firing db 2", "firing api 1"]]);
});

test("an alert that was sent before its cause gets no reminders beside it", () => {
  const s = scene(shop(), { remindMs: 100_000 });
  s.put(serviceDown(1, "api"));
  s.pass(20);
  s.put(serviceDown(2, "db"));
  expect(s.pass(150)).toEqual([["firing db 2"], ["reminder db 2"]]);
});
