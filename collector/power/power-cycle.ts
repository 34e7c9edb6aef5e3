import { setTimeout as pause } from "node:timers/promises";
import { formatDuration } from "../../shared/duration.ts";
import { Refusal } from "../../shared/refusal.ts";
import { hasPower, setPower } from "./ipmi.ts";
import { wasJustHeard } from "./lookout.ts";
import type { Task } from "./plant.ts";
import { handOver } from "./shutdown.ts";
import { bootAllowance, comesUp } from "./wake.ts";

/** A BMC takes a moment to cut the power, and the last heartbeats to arrive. */
const CUT_MS = 30_000;

/** Somebody may be at work on a host that answers, in a system that has no agent. */
async function expectDark({ plant, node, operation, signal }: Task): Promise<void> {
  const { sight, staleMs } = await plant.lookout.settle(node, signal);
  const remedy = operation.terms.automatic ? "" : "; --force passes this";
  if (sight === "arp") throw new Refusal(`the host still answers ARP, so another system may be running on it${remedy}`);
  if (sight === "answers" || wasJustHeard(node)) throw new Refusal(`the host still answers${remedy}`);
  if (sight === "unsure" || staleMs === undefined) {
    throw new Refusal(`no awake agent in its subnet can tell whether the host still answers ARP${remedy}`);
  }
}

async function cut(task: Task): Promise<string> {
  const { plant, node, operation, signal } = task;
  const bmc = plant.settings.bmc(node.name)!;
  // Most BMCs refuse to cycle a machine that is off.
  const verb = (await hasPower(bmc, signal)) ? "cycle" : "on";
  task.confirm();
  plant.book.change(node.id, { signalledAt: Date.now() });
  plant.book.commit(node);
  await setPower(bmc, verb, signal);
  const why = `${operation.terms.by} power-cycles it`;
  if (node.state === "up") {
    // Heartbeats end `waking`, so those from before the cut have to be over first.
    plant.setState(node, "stopping", why);
    const [boot, deadline] = [node.machineBoot, performance.now() + CUT_MS];
    const isOld = async (): Promise<boolean> =>
      node.agentless ? (await plant.lookout.look(node, 0)).sight === "answers" : wasJustHeard(node);
    while (node.machineBoot === boot && performance.now() < deadline && (await isOld()))
      await pause(250, 0, { signal });
    signal.throwIfAborted();
  }
  if (node.state === "stopping" || node.state === "off") plant.setState(node, "waking", why);
  return verb === "cycle" ? "IPMI cycled its power" : "IPMI switched it on";
}

/** The power is cut at most once: an operation that was committed before a restart only waits for the node. */
export async function powerCycle(task: Task): Promise<string> {
  const { plant, node, operation } = task;
  const [bootBefore, wasUp] = [node.machineBoot, node.state === "up" && !operation.committed];
  let how = "the order that was being given when the collector restarted";
  if (!operation.committed) {
    if (!operation.terms.force) await expectDark(task);
    await handOver(task);
    how = await plant.slots.run(() => cut(task), true);
  }
  const allowedMs = bootAllowance(plant, node);
  if (!(await comesUp(task, allowedMs))) {
    if (node.state === "waking") plant.setState(node, "down", "it has not come back from a power cycle");
    throw new Error(`it is not up ${formatDuration(allowedMs)} after ${how}`);
  }
  if (wasUp && bootBefore !== "" && node.machineBoot === bootBefore) {
    throw new Error("its BMC took the order, but the node never went down; check that it is this node's BMC");
  }
  if (!operation.terms.automatic) plant.book.hold(node.id, plant.settings.power.hold, operation.terms.by);
  return `it is up after ${how}`;
}
