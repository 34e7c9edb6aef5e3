import type { NodeId } from "../../shared/node.ts";
import type { Actions } from "../actions/start.ts";
import type { Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { freshNumber } from "../fleet/latest.ts";
import { endPowerAlarms } from "./alarms.ts";
import { buildPlant, type PlantParts } from "./build-plant.ts";
import { followState } from "./follow.ts";
import { Holders } from "./holders.ts";
import { Operator } from "./operator.ts";
import { Patrol } from "./patrol.ts";
import type { Plant } from "./plant.ts";
import { switchRoutes } from "./routes.ts";
import type { Draw, PowerStatus, PowerSwitch } from "./switch.ts";

const TICK_MS = 1000;
/** A card's setting can be mended at any time, and a node that stays on because of it should not stay on for good. */
const REPORT_EVERY_TICKS = 3600;

export interface Power extends PowerSwitch {
  plant: Plant;
  routes: Route[];
  close(): void;
}

/** The gate's objections to a wake that pass within moments, or that leave it to be logged. */
const PASSING = new Set(["stagger", "wrong-state", "busy", "backoff", "dry-run", "journal"]);

function whyUnwakeable({ guards }: Plant, { scheduler }: Actions, node: FleetNode): string | undefined {
  if (node.state === "up" || node.state === "waking") return undefined;
  if (node.state === "silent") return node.stateReason;
  const hold = scheduler.obstacle(node, { type: "wake" });
  return hold && !PASSING.has(hold.code) ? hold.reason : guards.unwakeable(node, true);
}

function statusOf(plant: Plant, actions: Actions, node: FleetNode): PowerStatus {
  const { wakeFailedAt, bootMs } = plant.book.of(node.id);
  return {
    underway: actions.scheduler.underway(node.id),
    wakeFailedAt,
    unwakeable: whyUnwakeable(plant, actions, node),
    keptOn: node.state === "off" ? undefined : actions.scheduler.obstacle(node, { type: "shutdown" }),
    bootMs,
  };
}

/** A BMC measures the whole machine, and RAPL only a part. */
function drawOf(patrol: Patrol, node: FleetNode): Draw | undefined {
  const [ipmi, rapl] = [patrol.watts(node), node.state === "up" ? freshNumber(node, "power.watts") : undefined];
  return ipmi ? { watts: ipmi, by: "ipmi" } : rapl ? { watts: rapl, by: "rapl" } : undefined;
}

/** Start it right after the gate, which asks it what became of the power actions that were in flight. */
export function startPower(core: Core, { actions, ...parts }: PlantParts & { actions: Actions }): Power {
  const { fleet, alerts } = core;
  const plant = buildPlant(core, parts);
  const { book, wiring, guards } = plant;
  const { scheduler } = actions;
  const operator = new Operator(plant, scheduler);
  const patrol = new Patrol(plant);
  const holders = new Holders(plant, (node, at) => scheduler.allowsUnwatched(node, at));
  const addresses = new Map<NodeId, string>();

  const onState = (node: FleetNode): void => followState(plant, node);
  const onChange = (node: FleetNode): void => {
    wiring.update(node);
    const before = addresses.get(node.id);
    addresses.set(node.id, node.addresses.join());
    if (before !== undefined && before !== node.addresses.join()) void plant.askForReport(node);
  };
  const onRemove = (node: FleetNode): void => {
    operator.abandon(node.id);
    wiring.remove(node);
    book.remove(node.id);
    guards.findings.delete(node.id);
    addresses.delete(node.id);
    endPowerAlarms(alerts, node, true);
  };
  for (const node of fleet.all()) {
    onChange(node);
    onState(node);
    // The tree has forgotten that ARP vouches for this host, and would find it down.
    if (node.state === "silent" && book.of(node.id).wasOff) plant.setState(node, "silent", node.stateReason);
  }
  fleet.on("state", onState).on("change", onChange).on("remove", onRemove);
  parts.notes.on("begin", (id) => {
    holders.began(id);
    void plant.askForReport(fleet.get(id)!);
  });
  scheduler.connect(operator);
  operator.resume();

  let ticks = 0;
  const timer = setInterval(() => {
    patrol.tick();
    holders.update();
    const turn = ++ticks % REPORT_EVERY_TICKS;
    for (const node of fleet.all())
      if (node.id % REPORT_EVERY_TICKS === turn && ticks > REPORT_EVERY_TICKS) void plant.askForReport(node);
  }, TICK_MS).unref();

  const power: PowerSwitch = {
    status: (node) => statusOf(plant, actions, node),
    measured: (node) => drawOf(patrol, node),
    request: (node, type, by, reason) => scheduler.request(node, { type }, by, reason),
    withdraw: (node) => scheduler.withdraw(node.id),
    holdWakes: (wakes) => holders.replace(wakes),
  };
  return {
    ...power,
    plant,
    routes: switchRoutes(plant, power),
    close() {
      clearInterval(timer);
      fleet.off("state", onState).off("change", onChange).off("remove", onRemove);
      operator.close();
      patrol.close();
    },
  };
}
