import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet, RULES } from "./fleet.ts";
import { Lab } from "./lab.ts";

/** It takes a second to start, so that restarts which overlapped would show, and it cannot while /run/broken exists. */
const UNIT = `[Service]
ExecStartPre=/usr/bin/test ! -e /run/broken
ExecStartPre=/bin/sleep 1
ExecStart=/bin/sleep infinity
[Install]
WantedBy=multi-user.target
`;

let lab, fleet, hosts, loner;

beforeAll(async () => {
  lab = await Lab.start();
  let head;
  [head, loner, ...hosts] = await lab.addHosts(["head", "loner", "web1", "web2", "web3", "web4"]);
  await Promise.all(
    [loner, ...hosts].map(async (host) => {
      await host.write("/etc/systemd/system/shop.service", UNIT);
      await host.exec("systemctl enable --now shop");
    }),
  );
  const budgets = { shop: { select: { nodes: "web[1-4]" }, service: "shop", maxUnavailable: 1 } };
  fleet = await Fleet.start(head, { config: { gate: { budgets, tries: { perHour: 1 } } }, rules: {} });
  const services = { shop: { unit: "shop", startTime: "3s" } };
  await fleet.join([loner, ...hosts], { config: { services, allowReboot: true } });
});

afterAll(() => lab?.end());

const restartShop = { type: "restart", params: { service: "shop" } };
const actionsOf = async (rule) => await fleet.cli("actions", "--rule", rule);

/** When systemd last took the service down and had it up again, in µs on the kernel that all hosts share. */
async function lastOutage(host) {
  const read = async (name) => Number(await host.unitProperty("shop", `${name}TimestampMonotonic`));
  return { from: await read("ActiveExit"), to: await read("ActiveEnter") };
}

test("a rule that matches every host restarts them one at a time under maxUnavailable 1", async () => {
  await fleet.host.write(`${RULES}/all.json`, {
    name: "everyone",
    level: "act",
    select: { nodes: "web[1-4]" },
    conditions: { all: [{ fact: "node.state", operator: "equal", value: "up" }] },
    event: restartShop,
  });
  const told = async () => (await actionsOf("everyone")).filter(({ action }) => action === "notify");
  await expect.poll(told).toHaveLength(4);

  const outages = (await Promise.all(hosts.map(lastOutage))).sort((a, b) => a.from - b.from);
  for (const [index, { from, to }] of outages.entries()) {
    expect(from).toBeGreaterThan(outages[index - 1]?.to ?? 0);
    expect(to).toBeGreaterThan(from);
  }
});

test("a restart that does not help escalates to a real reboot, which does", async () => {
  await fleet.host.write(`${RULES}/down.json`, {
    name: "shop-down",
    level: "act",
    select: { nodes: "loner" },
    conditions: { all: [{ fact: "service.up", params: { name: "shop" }, operator: "equal", value: false }] },
    event: restartShop,
    escalation: [{ type: "reboot" }],
  });
  const boot = await loner.bootId();
  await loner.write("/run/broken", "");
  await loner.signalUnit("shop", "KILL");

  const story = async () => (await actionsOf("shop-down")).map(({ action, outcome }) => `${action} ${outcome}`);
  await expect.poll(story).toEqual(["restart failed", "restart refused", "reboot succeeded"]);
  expect(await loner.bootId()).not.toBe(boot);
  expect(await loner.unitProperty("shop", "ActiveState")).toBe("active");
});
