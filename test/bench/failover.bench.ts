import { setTimeout as delay } from "node:timers/promises";
import { audit, formDomain, regrouped, replayed, verdicts } from "../lab/failover-rig.ts";
import { Fleet } from "../lab/fleet.ts";
import type { Host } from "../lab/host.ts";
import { Lab } from "../lab/lab.ts";
import { until } from "../lab/wait.ts";
import { row, type Row } from "./row.ts";

const DOMAINS = 4;
const ROUNDS = 5;
const LOADS = [1, 2, 3, 4, 5];

interface Fault {
  victim: Host;
  /** Unix ms, taken just before it struck. */
  at: number;
  heal(): Promise<void>;
}

interface Scenario {
  quantity: string;
  atMost: number;
  strike(lab: Lab, aggregator: Host, member: Host): Promise<Fault>;
  /** When the fault was dealt with, by the collector's own events. */
  dealtWith(fleet: Fleet, domain: Host[], fault: Fault): Promise<number>;
}

async function crash(victim: Host): Promise<Fault> {
  const at = Number(await victim.exec(`date +%s%3N; kill -KILL ${await victim.agent.pid()}`));
  return { victim, at, heal: () => victim.agent.start() };
}

async function pullCable(lab: Lab, victim: Host): Promise<Fault> {
  return { victim, at: Date.now(), heal: await lab.network.pullCable(victim) };
}

/** A route is recorded when the first frame arrives over it. */
async function replaced(fleet: Fleet, domain: Host[], { victim }: Fault): Promise<number> {
  const survivors = domain.filter((host) => host !== victim);
  return (await regrouped(fleet, survivors)).at;
}

function confirmed(fleet: Fleet, _: Host[], { victim, at }: Fault): Promise<number> {
  return until(`${victim.name} is down`, async () => {
    const verdict = (await verdicts(fleet)).find(({ node, time, detail }) => {
      return node === victim.name && Date.parse(time) > at && (detail as { state: string }).state === "down";
    });
    return verdict && Date.parse(verdict.time);
  });
}

const scenarios: Scenario[] = [
  { quantity: "Aggregator replaced after a crash", atMost: 1, strike: (_, host) => crash(host), dealtWith: replaced },
  { quantity: "Aggregator replaced after a pulled cable", atMost: 5, strike: pullCable, dealtWith: replaced },
  {
    quantity: "Dead member confirmed",
    atMost: 4,
    strike: (lab, _, host) => pullCable(lab, host),
    dealtWith: confirmed,
  },
];

/** One trial in each domain. Nothing is polled or restarted while they run, since that would take their CPU. */
async function round(lab: Lab, fleet: Fleet, domains: Host[][], scenario: Scenario) {
  const aggregators = await Promise.all(domains.map(async (hosts) => (await regrouped(fleet, hosts)).aggregator));
  await replayed(domains.flat());
  await delay(2000);
  const faults: Fault[] = [];
  for (const [index, aggregator] of aggregators.entries()) {
    // The faults fall at every phase of a heartbeat.
    await delay(1000 * Math.random());
    const member = domains[index]!.findLast((host) => host !== aggregator)!;
    faults.push(await scenario.strike(lab, aggregator, member));
  }
  await delay(1000 * scenario.atMost);
  const ends = await Promise.all(faults.map((fault, index) => scenario.dealtWith(fleet, domains[index]!, fault)));
  await Promise.all(faults.map((fault) => fault.heal()));
  await Promise.all(domains.map((hosts) => regrouped(fleet, hosts)));
  const wronged = (await verdicts(fleet)).filter(({ node, time }) => {
    return Date.parse(time) > faults[0]!.at && !faults.some(({ victim }) => victim.name === node);
  });
  return { seconds: faults.map(({ at }, index) => (ends[index]! - at) / 1000), wronged: wronged.length };
}

async function measure(lab: Lab): Promise<Row[]> {
  const fleet = await Fleet.start(await lab.addHost("head", { light: true }));
  const domains: Host[][] = [];
  for (let number = 1; number <= DOMAINS; number++) {
    const names = LOADS.map((_, index) => `rack${number}-${index}`);
    const hosts = await lab.addHosts(names, { light: true, subnets: [1 + number] });
    await formDomain(fleet, hosts, LOADS);
    domains.push(hosts);
  }

  const rows: Row[] = [];
  let wronged = 0;
  for (const scenario of scenarios) {
    const seconds: number[] = [];
    for (let number = 0; number < ROUNDS; number++) {
      const result = await round(lab, fleet, domains, scenario);
      seconds.push(...result.seconds);
      wronged += result.wronged;
    }
    const { quantity, atMost } = scenario;
    rows.push(
      row({ quantity: `${quantity}, median of ${seconds.length}`, unit: "s", ours: seconds, target: { atMost } }),
      row({ quantity: `${quantity}, worst`, unit: "s", ours: Math.max(...seconds), target: { atMost } }),
    );
  }

  const { lost, doubled, unrecorded, integrity } = await audit(fleet, domains.flat());
  if (integrity !== "ok" || unrecorded.length > 0) throw new Error("the history is damaged, or lacks whole nodes");
  const total = (byNode: Record<string, number>) => Object.values(byNode).reduce((sum, count) => sum + count, 0);
  const none = { atMost: 0 };
  return [
    ...rows,
    row({ quantity: "Live nodes called down or silent", unit: "times", ours: wronged, target: none }),
    row({ quantity: "Frames lost", unit: "frames", ours: total(lost), target: none }),
    row({ quantity: "Frames stored twice", unit: "frames", ours: total(doubled), target: none }),
  ];
}

export async function run(): Promise<Row[]> {
  const lab = await Lab.start();
  try {
    return await measure(lab);
  } finally {
    await lab.end();
  }
}
