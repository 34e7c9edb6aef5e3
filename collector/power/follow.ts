import { isDeepStrictEqual } from "node:util";
import type { NodeId } from "../../shared/node.ts";
import type { PowerAnswer } from "../../shared/power/notes.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { endPowerAlarms } from "./alarms.ts";
import type { Plant } from "./plant.ts";

const BUTTON = "whoever switched it on";
/** A node that comes up within this time of a wake signal is taken to have obeyed it, however late. */
const LATE_BOOT_MS = 1_800_000;

/** Keeps the book in step with a node's state, and sees a person's hand in a boot that nobody ordered. */
export function followState(plant: Plant, node: FleetNode): void {
  const { core, book, wiring, guards, settings } = plant;
  const { wasOff, downInBoot, signalledAt, wakeFailedAt } = book.of(node.id);
  if (node.state === "off") {
    guards.findings.delete(node.id);
    if (!wasOff) book.change(node.id, { wasOff: true });
  } else if (node.state === "down") {
    if (downInBoot === undefined) book.change(node.id, { downInBoot: node.machineBoot });
  } else if (node.state === "up" && (wasOff || downInBoot !== undefined || signalledAt || wakeFailedAt)) {
    const hasStarted = wasOff || (downInBoot !== undefined && (node.agentless || downInBoot !== node.machineBoot));
    book.change(node.id, { wasOff: undefined, downInBoot: undefined, signalledAt: undefined, wakeFailedAt: undefined });
    const wasSignalled = Date.now() - (signalledAt ?? 0) < LATE_BOOT_MS;
    if (hasStarted && !wasSignalled) book.hold(node.id, settings.power.hold, BUTTON);
  }
  if (node.state === "up") guards.saw(node, "answers");
  wiring.update(node);
  endPowerAlarms(core.alerts, node, false);
}

/** Takes in an agent's report on its own node, or on the held wakes that it sent. */
export function followAgent({ core, book, wiring }: Plant, id: NodeId, answer: PowerAnswer): void {
  const sender = core.fleet.get(id);
  if (sender && answer.type === "report") {
    const report = { cards: answer.cards, hostKeys: answer.hostKeys };
    if (!isDeepStrictEqual(report, book.of(id).report)) book.change(id, { report });
    wiring.update(sender);
  }
  if (!sender?.approved || answer.type !== "woke") return;
  const subnets = new Set(wiring.plugs(sender).map(({ subnet }) => subnet));
  for (const node of [...new Set(answer.nodes)].flatMap((name) => core.fleet.named(name) ?? [])) {
    if (!wiring.plugs(node).some(({ subnet }) => subnets.has(subnet))) continue;
    const message = `${sender.name} sent the wake that it held for ${node.name}, as the collector was away`;
    core.events.record({ kind: "power", node: node.id, message });
    if (node.state !== "up") book.change(node.id, { signalledAt: Date.now() });
    else if (book.of(node.id).hold?.by === BUTTON) book.change(node.id, { hold: undefined });
  }
}
