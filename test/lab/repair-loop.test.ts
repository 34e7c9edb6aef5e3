import { afterAll, beforeAll, expect, test } from "vitest";
import { openView } from "./browser.ts";
import { Fleet, RULES } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { throughout } from "./wait.ts";

// One story, in order: four hosts with the shipped units and rules, one rule that acts, and a browser that watches.

const config = {
  services: { nginx: { unit: "nginx.service" } },
  checks: { home: { http: "http://127.0.0.1/", body: "nginx", every: "1s", timeout: "1s", service: "nginx" } },
};
const rule = {
  name: "nginx-down",
  level: "act",
  conditions: {
    any: [
      { fact: "service.up", params: { name: "nginx" }, operator: "equal", value: false },
      { fact: "check.up", params: { name: "home" }, operator: "equal", value: false },
    ],
  },
  event: { type: "restart", params: { service: "nginx" } },
};

let lab, head, web1, web2, web3, fleet, view;

beforeAll(async () => {
  lab = await Lab.start();
  [head, web1, web2, web3] = await lab.addHosts(["head", "web1", "web2", "web3"]);
  for (const host of [web1, web2, web3]) await host.exec("systemctl enable --now nginx");
  fleet = await Fleet.start(head, { rules: { "nginx.json": rule } });
  await head.exec(`cp /usr/lib/wakeherd/rules/nodes.json /usr/lib/wakeherd/rules/services.json ${RULES}`);

  const link = new URL((await fleet.cli("login")).url);
  link.port = await head.reach(Number(link.port));
  view = await openView(link.href);
});
afterAll(async () => {
  await view?.close();
  await lab?.end();
});

const shown = (selector) => view.page.locator(selector).count();
const restartsShown = (host) => shown(`[data-action="restart"][data-node="${host.name}"][data-outcome="succeeded"]`);
const nginxPid = (host) => host.unitProperty("nginx", "MainPID");
const valuesOf = async (fact, host) =>
  (await fleet.cli("query", fact, "--node", host.name))[0]?.points.map(([, value]) => value) ?? [];

test("hosts join by token, find the first one by multicast, and appear on the page", async () => {
  await fleet.join([web1], { config });
  await Promise.all([fleet.join([web2, web3], { config }), fleet.join([head])]);

  for (const member of [head, web2, web3]) {
    await expect.poll(() => fleet.route(member)).toEqual({ aggregator: "web1", foundBy: "multicast" });
    await expect.poll(() => shown(`[data-node="${member.name}"][data-state="up"][data-role="member"]`)).toBe(1);
  }
  await expect.poll(() => shown('[data-node="web1"][data-state="up"][data-role="aggregator"]')).toBe(1);
  expect(new Set((await fleet.nodes()).map((node) => node.domain))).toEqual(new Set(["10.1.0.0/24"]));
});

test("a killed nginx is restarted", async () => {
  await expect.poll(() => valuesOf("check.up", web2)).toContain(1);
  await view.show("/timeline");
  const killed = await nginxPid(web2);
  await web2.signalUnit("nginx", "KILL");

  await expect.poll(() => restartsShown(web2)).toBe(1);
  expect(await nginxPid(web2)).not.toBe(killed);
  expect(await head.exec(`curl --silent ${web2.address}`)).toContain("nginx");
});

test("when it is frozen, only its check fails, and it is restarted again", async () => {
  // A service that has passed no check since its start would be given time as a slow starter.
  await web2.exec("truncate --size=0 /var/log/nginx/access.log");
  await expect.poll(() => web2.exec("cat /var/log/nginx/access.log")).toMatch(/^127\.0\.0\.1 .* 200 /m);
  await view.show("/alerts");
  const frozen = await nginxPid(web2);
  await web2.signalUnit("nginx", "STOP");
  expect(await web2.unitProperty("nginx", "ActiveState")).toBe("active");

  const alert = '[data-alert="nginx-down"][data-node="web2"]';
  await expect.poll(() => shown(`${alert}[data-state="firing"]`)).toBe(1);
  const { evidence } = (await fleet.cli("alerts")).find((each) => each.rule === "nginx-down");
  expect(evidence).toMatchObject([
    { fact: "service.up", value: true },
    { fact: "check.up", value: false },
  ]);
  await expect.poll(() => shown(alert)).toBe(0);
  await view.show("/timeline");
  await expect.poll(() => restartsShown(web2)).toBe(2);
  expect(await nginxPid(web2)).not.toBe(frozen);
  expect(await head.exec(`curl --silent ${web2.address}`)).toContain("nginx");
});

test("a clean reboot or shutdown says goodbye before the network goes, and raises no alarm", async () => {
  // The first is the aggregator, whose members must not suffer for it.
  await web1.reboot();
  await fleet.untilUp([web1]);
  await web3.shutDown();
  await throughout(8000, async () => expect(await fleet.states(web3)).not.toContain("down"));
  await web3.boot();
  await fleet.untilUp([head, web1, web2, web3]);

  for (const host of [web1, web3]) expect(await fleet.states(host)).toContain("stopping");
  for (const host of [head, web1, web2, web3]) {
    expect((await fleet.states(host)).filter((state) => state === "down" || state === "silent")).toEqual([]);
  }
  expect((await fleet.events("alert")).filter((event) => event.node !== "web2")).toEqual([]);
});

test("nothing else was restarted, and the page was never loaded again", async () => {
  const action = { rule: "nginx-down", node: "web2", action: "restart", outcome: "succeeded" };
  expect(await fleet.cli("actions")).toMatchObject([action, action]);
  expect(view.loads()).toBe(1);
  expect(view.errors).toEqual([]);
});
