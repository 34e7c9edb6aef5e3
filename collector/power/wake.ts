import { setTimeout as pause } from "node:timers/promises";
import { formatDuration } from "../../shared/duration.ts";
import { broadcastOf, sendMagicPacket } from "../../shared/power/magic-packet.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { hasPower, setPower } from "./ipmi.ts";
import type { Plant, Task } from "./plant.ts";
import { targetsOf, type Plug } from "./wiring.ts";

const POLL_MS = 250;
const LOOK_MS = 2000;

/** Says who sent it where, or why nobody could. */
async function sendPacket({ plant, node }: Task, plug: Plug, turn: number): Promise<string> {
  const { wiring, neighbours, settings, address } = plant;
  const [targets, port] = [targetsOf(plug), settings.power.wolPort];
  const sender = wiring.neighbour(node, plug.subnet, turn);
  const answer = sender && (await neighbours.ask(sender.id, { type: "wake", targets, port }));
  const sent = `a magic packet to ${broadcastOf(plug.subnet)}`;
  const isRelayed = answer && !answer.fault;
  // An agent's word that it has sent proves nothing, so a collector on the same link joins in after the first round.
  if (isRelayed && (turn === 0 || !wiring.hasCollector(plug.subnet))) return `${sender.name} sent ${sent}`;
  return Promise.all(targets.map((target) => sendMagicPacket(target, port, address))).then(
    () => `${isRelayed ? `${sender.name} and ` : ""}the collector sent ${sent}`,
    (error: unknown) => `the collector could not send ${sent} (${messageOf(error)})`,
  );
}

/** Waits for a node to be up. One with no agent is looked for, and has to answer by more than ARP. */
export async function comesUp({ plant, node, signal }: Task, withinMs: number): Promise<boolean> {
  const deadline = performance.now() + withinMs;
  const isUp = (): boolean => node.state === "up";
  for (let turn = 0; !isUp() && performance.now() < deadline; turn++) {
    const answers = node.agentless && (await plant.lookout.look(node, turn)).sight === "answers";
    signal.throwIfAborted();
    if (answers && node.agentless) plant.setState(node, "up", "");
    else
      await pause(Math.max(1, Math.min(node.agentless ? LOOK_MS : POLL_MS, deadline - performance.now())), 0, {
        signal,
      });
  }
  return isUp();
}

export function bootAllowance({ settings, book }: Plant, node: FleetNode): number {
  return Math.max(settings.power.wakeWithin, 2 * (book.of(node.id).bootMs ?? 0));
}

/** Says what it did. */
async function startByBmc({ plant, node, signal }: Task): Promise<{ started: boolean; told: string }> {
  const bmc = plant.settings.bmc(node.name)!;
  try {
    if (await hasPower(bmc, signal)) return { started: false, told: "its BMC says that the power is on" };
    await setPower(bmc, "on", signal);
    return { started: true, told: "IPMI switched it on" };
  } catch (error) {
    signal.throwIfAborted();
    return { started: false, told: messageOf(error) };
  }
}

async function giveUp({ plant, node, signal }: Task, what: string): Promise<void> {
  const { sight } = await plant.lookout.settle(node, signal);
  if (node.state === "up") return;
  const isThere = sight === "answers" || sight === "arp";
  const reason = isThere ? `${what}; the host answers${sight === "arp" ? " ARP" : ""}, but not as this node` : what;
  const wasWaking = node.state === "waking";
  if (wasWaking) plant.setState(node, isThere ? "silent" : "off", `its wake failed: ${reason}`);
  plant.guards.saw(node, sight);
  // One that was rebooting has never been `off`, and the patrol must still see its other system end.
  plant.book.change(node.id, { wakeFailedAt: Date.now(), ...(wasWaking && { wasOff: true }) });
  throw new Error(reason);
}

/** Classes are planned by this, so neither a chance resume nor one quick start, as by a button, may set it. */
function learnBoot({ plant: { book, settings }, node }: Task, tookMs: number, resumed: boolean, byBmc: boolean): void {
  if (resumed && !(settings.of(node.name).suspend ?? settings.power.suspend)) return;
  const bootMs = Math.max(tookMs, Math.round((book.of(node.id).bootMs ?? 0) / 2));
  book.change(node.id, { bootMs, wokeByPacket: !byBmc });
}

/** Magic packets until the node is up, then its BMC, and then a failure. Any of it may be repeated without harm. */
export async function wake(task: Task): Promise<string> {
  const { plant, node, operation, signal } = task;
  const { book, settings, wiring, slots } = plant;
  const { repeatEvery, ipmiAfter, hold } = settings.power;
  const asked = operation.action.type === "wake" ? operation.action.holdMs : undefined;
  const holdMs = asked ?? (operation.terms.automatic ? undefined : hold);
  const holdIt = (): void => {
    // A time that was asked for counts even if it is shorter than the hold in force.
    if (holdMs !== undefined) book.hold(node.id, holdMs, operation.terms.by, asked !== undefined);
  };
  const held = holdMs ? `, and is held on for ${formatDuration(holdMs)}` : "";
  holdIt();
  if (node.state === "up") return `it is on${operation.committed ? "" : " already"}${held}`;

  const wasOff = node.state === "off" && !operation.committed;
  const bootBefore = node.machineBoot;
  book.commit(node);
  book.change(node.id, { signalledAt: Date.now() });
  // A node that is down stays so, with its alarm, until it is really back.
  if (node.state === "off" || node.state === "waking") plant.setState(node, "waking", `${operation.terms.by} wakes it`);
  const plugs = wiring.plugsWithMacs(node);
  const isHopeful = plugs.some(({ wakeOnLan, subnet }) => wakeOnLan !== "off" && wiring.isServed(subnet, node));
  const start = performance.now();
  let bmcAt = settings.bmc(node.name) ? start + (isHopeful ? ipmiAfter : 0) : Infinity;
  let deadline = (bmcAt < Infinity ? bmcAt : start) + bootAllowance(plant, node);
  let [packets, bmc, byBmc] = [new Array<string>(), new Array<string>(), false];
  for (let turn = 0; turn === 0 || performance.now() < deadline; turn++) {
    if (plugs.length > 0) packets = await Promise.all(plugs.map((plug) => sendPacket(task, plug, turn)));
    if (performance.now() >= bmcAt) {
      const { started, told } = await slots.run(() => startByBmc(task), true);
      [bmc, byBmc, bmcAt] = [[told], started, started ? Infinity : performance.now() + ipmiAfter];
      if (started) deadline = performance.now() + bootAllowance(plant, node);
    }
    if (await comesUp(task, Math.min(repeatEvery, Math.min(deadline, bmcAt) - performance.now()))) break;
    signal.throwIfAborted();
    book.change(node.id, { signalledAt: Date.now() });
  }
  const tookMs = Math.round(performance.now() - start);
  const story = `${formatDuration(Math.round(tookMs / 100) * 100)}: ${[...packets, ...bmc].join("; ")}`;
  if (!(await comesUp(task, 0))) await giveUp(task, `it is not up after ${story}`);
  if (wasOff) learnBoot(task, tookMs, bootBefore !== "" && node.machineBoot === bootBefore, byBmc);
  holdIt();
  return `it is up${held}${held && ","} after ${story}`;
}
