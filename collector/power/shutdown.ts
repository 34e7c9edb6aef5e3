import { setTimeout as pause } from "node:timers/promises";
import { isEmergency } from "../../shared/action.ts";
import { formatDuration } from "../../shared/duration.ts";
import { printable } from "../../shared/printable.ts";
import { Refusal } from "../../shared/refusal.ts";
import { heedsUse } from "./guards.ts";
import { setPower } from "./ipmi.ts";
import { askStatus, logIn } from "./login.ts";
import { wasJustHeard } from "./lookout.ts";
import { Reconsider, type Task } from "./plant.ts";
import type { SshSession } from "./ssh.ts";
import { reasonToStayOn, reportedUse } from "./use.ts";

const HANDOVER_MS = 15_000;
const EMERGENCY_HANDOVER_MS = 2000;
const LOOK_MS = 1000;
/** One look can be lost. */
const DARK_LOOKS = 2;

function suspends({ plant: { settings }, node, operation: { action } }: Task): boolean {
  if (action.type !== "shutdown" || action.emergency) return false;
  return action.suspend ?? settings.of(node.name).suspend ?? settings.power.suspend;
}

/** Waits until the node is no aggregator, unless nobody is left to succeed it. */
export async function handOver({ plant, node, operation, signal }: Task): Promise<void> {
  const { tree, core, book } = plant;
  tree.bar(node.id, "it is being switched off");
  const deadline = performance.now() + (isEmergency(operation.action) ? EMERGENCY_HANDOVER_MS : HANDOVER_MS);
  const hasHeir = (): boolean =>
    [...core.fleet.all()].some(
      ({ id, domain, state, agentless }) =>
        domain === node.domain && state === "up" && !agentless && !book.underway(id),
    );
  while (node.role === "aggregator" && performance.now() < deadline && hasHeir()) await pause(100, 0, { signal });
}

function commit(task: Task): void {
  const { plant, node, operation } = task;
  task.confirm();
  plant.book.commit(node);
  plant.setState(node, "stopping", `${operation.terms.by} shuts it down`);
}

async function overSsh(task: Task, session: SshSession): Promise<string> {
  const { plant, node, operation } = task;
  const asked = await askStatus(plant, node, session);
  if (heedsUse(operation.action, operation.terms)) {
    const finding = reasonToStayOn(reportedUse(node), asked, plant.settings.power.inUse);
    if (finding) plant.guards.findings.set(node.id, finding);
    if (finding) throw new Reconsider(finding.reason);
  }
  const command = plant.settings.login(node.name).commands[suspends(task) ? "suspend" : "poweroff"];
  commit(task);
  // A host that is going down often resets the connection or falls silent, so only a status other than 0 is a failure.
  const { status, stdout, stderr } = await session.run(command);
  if (!status) return `"${command}" over SSH`;
  const said = printable((stderr.trim() || stdout.trim()).split("\n").at(-1)!.slice(0, 200));
  throw new Error(`"${command}" exited with status ${status}${said && `: ${said}`}`);
}

/** Says how the order was given. Where SSH cannot be had and nobody's use counts, the BMC presses the power button. */
async function order(task: Task): Promise<string> {
  const { plant, node, operation, signal } = task;
  let session: SshSession;
  try {
    session = await logIn(plant, node, signal);
  } catch (error) {
    signal.throwIfAborted();
    const bmc = plant.settings.bmc(node.name);
    const mayPress = error instanceof Refusal ? isEmergency(operation.action) : !suspends(task);
    if (!bmc || !mayPress || heedsUse(operation.action, operation.terms)) throw error;
    commit(task);
    await setPower(bmc, "soft", signal);
    return "its BMC pressed the power button";
  }
  return overSsh(task, session).finally(() => session.close());
}

async function goesDark({ plant, node, signal }: Task, how: string): Promise<void> {
  const { offWithin } = plant.settings.power;
  const deadline = performance.now() + offWithin;
  for (let turn = 0, dark = 0; ; turn++) {
    const { sight } = wasJustHeard(node) ? { sight: "heard" as const } : await plant.lookout.look(node, turn);
    signal.throwIfAborted();
    if (node.machineBoot !== plant.book.underway(node.id)?.boot) throw new Error(`it has started again after ${how}`);
    dark = sight === "dark" && !wasJustHeard(node) ? dark + 1 : 0;
    if (dark === DARK_LOOKS) return;
    if (dark === 0 && performance.now() > deadline) {
      const signs = { heard: "its agent still reports", arp: "it still answers ARP", unsure: "nobody can look at it" };
      const sign = sight === "answers" || sight === "dark" ? "it still answers" : signs[sight];
      throw new Error(`${formatDuration(offWithin)} after ${how}, ${sign}`);
    }
    await pause(LOOK_MS, 0, { signal });
  }
}

/** The order is given at most once: an operation that was committed before a restart only watches. */
export async function shutdown(task: Task): Promise<string> {
  const { plant, node, operation } = task;
  if (node.state === "off") return `it is off${operation.committed ? "" : " already"}`;
  const urgent = !heedsUse(operation.action, operation.terms);
  let how = "the order that was being given when the collector restarted";
  try {
    if (operation.committed) plant.setState(node, "stopping", `${operation.terms.by} shuts it down`);
    else {
      // Its host key or its card's setting may have changed since it last told.
      const report = plant.askForReport(node, 0);
      await handOver(task);
      await (isEmergency(operation.action) ? Promise.race([report, pause(500)]) : report);
      how = await plant.slots.run(() => order(task), urgent);
    }
    await goesDark(task, how);
  } catch (error) {
    const isOurs = plant.book.underway(node.id)?.committed && node.state === "stopping" && !task.signal.aborted;
    if (isOurs) plant.setState(node, "up", "its shutdown failed");
    throw error;
  }
  plant.book.change(node.id, { hold: undefined });
  plant.setState(node, "off", `${operation.terms.by} ${suspends(task) ? "suspended it" : "shut it down"}`);
  return `it has gone dark after ${how}`;
}
