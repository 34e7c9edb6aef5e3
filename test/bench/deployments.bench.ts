import { setTimeout as delay } from "node:timers/promises";
import { deploymentsConfig } from "../../collector/deployments/config.ts";
import { ordersFor } from "../../collector/deployments/orders.ts";
import { Planner } from "../../collector/deployments/planner.ts";
import { setPooled } from "../../collector/deployments/site.ts";
import { StandIn } from "../../collector/deployments/stand-in.ts";
import { surveyOf } from "../../collector/deployments/survey.ts";
import { joinAsInExample, show } from "../lab/deployments-rig.ts";
import { Fleet } from "../lab/fleet.ts";
import { Lab } from "../lab/lab.ts";
import { until } from "../lab/wait.ts";
import { row, type Row } from "./row.ts";

const NODES = 1000;
const REPLICAS = 10_000;
const TRIALS = 7;
const PLUGS = 3;

/** A turn with the survey that the pools take of it, in ms: from nothing, steady, and after 100 nodes have gone. */
function plan(deploymentCount: number): number[] {
  const settings = Array.from({ length: deploymentCount }, (_, at) => {
    const requests = { cpu: 0.25 * (1 + (at % 4)), memory: "512M" };
    const spreadBy = at % 2 === 0 ? "rack" : undefined;
    return [
      `d${at}`,
      { unit: `d${at}@.service`, pool: "all", replicas: REPLICAS / deploymentCount, requests, spreadBy },
    ];
  });
  const deployments = deploymentsConfig.parse(Object.fromEntries(settings));
  const nodes = new Set(Array.from({ length: NODES }, (_, at) => `n${at}`));
  const planner = new Planner({ deployments, pools: { all: { nodes } } }, "run");
  const templates = Object.values(deployments).map(({ unit }) => unit);
  const agents = [...planner.sites.values()].map((site, at) => {
    Object.assign(site, { state: "up", labels: { rack: `r${at % 25}` } });
    const capacity = { cpu: 16, memory: 2 ** 36 };
    setPooled(site, { name: site.name, capacity, others: {}, state: "on", bootMs: 0, readyAt: undefined });
    return { site, agent: new StandIn(templates) };
  });
  return [0, 0, 100].map((lost) => {
    for (const { site, agent } of agents) planner.hear(site, agent.obey(ordersFor(planner, site, () => "")), 1);
    for (const { site } of agents.slice(0, lost)) site.state = "gone";
    const began = performance.now();
    planner.turn(1, () => undefined);
    const survey = surveyOf(planner);
    const ms = performance.now() - began;
    const placed = [...survey.nodes.values()].reduce((sum, { work }) => sum + work.length, 0);
    if (placed !== REPLICAS) throw new Error(`${placed} replicas were placed`);
    return ms;
  });
}

function planningRows(): Row[] {
  return [1, 100].flatMap((count) => {
    const trials = Array.from({ length: TRIALS }, () => plan(count));
    return ["from nothing", "in the steady state", "after 100 nodes are lost"].map((when, at) => {
      const quantity = `Planning 1,000 nodes and 10,000 replicas of ${count === 1 ? "one deployment" : `${count} deployments`}, ${when}`;
      return row({ quantity, unit: "ms", ours: trials.map((times) => times[at]!), target: { atMost: 100 } });
    });
  });
}

/** With default settings, from the pull of the plug until the collector has seen the replicas ready on the other host. */
async function secondsToReplace(): Promise<number[]> {
  const lab = await Lab.start();
  try {
    const [head, ...webs] = await lab.addHosts(["head", "web1", "web2"]);
    const frontend = {
      unit: "frontend@.service",
      pool: "web",
      replicas: 2,
      ports: "8001-8004",
      ready: { http: "/health" },
    };
    const config = { pools: { web: { nodes: "web[1-2]", keepAwake: 2 } }, deployments: { frontend } };
    const fleet = await Fleet.start(head!, { config });
    await joinAsInExample(fleet, webs);
    const seconds: number[] = [];
    for (let plug = 0; plug < PLUGS; plug++) {
      const { replicas } = await until("it is steady", async () => {
        const now = await show(fleet);
        return now.state === "steady" && now;
      });
      const victim = webs.find(({ name }) => name === replicas[0]!.node)!;
      const at = Date.now();
      await victim.cutPower();
      const readyAt = await until("the replicas are elsewhere", async () => {
        await delay(2000);
        const elsewhere = (await show(fleet)).replicas.filter(
          ({ node, state }) => node !== victim.name && state === "ready",
        );
        return elsewhere.length === 2 && Math.max(...elsewhere.map(({ since }) => Date.parse(since)));
      });
      seconds.push((readyAt - at) / 1000);
      await victim.boot();
      await fleet.untilUp([victim]);
    }
    return seconds;
  } finally {
    await lab.end();
  }
}

export async function run(): Promise<Row[]> {
  const planning = planningRows();
  const quantity = "From a pulled plug until its replicas are ready on another host";
  return [...planning, row({ quantity, unit: "s", ours: await secondsToReplace(), target: { atMost: 10 } })];
}
