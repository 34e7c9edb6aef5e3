import { isOpen } from "../../collector/actions/record.ts";
import { Rig, upTo } from "./rig.ts";

export const NODES = 4;

const DURING = { restart: "restarting", start: "starting", stop: "stopping" };
const subjectOf = ({ type, service }) => service ?? type;

/**
 * Agents that keep their side of the protocol, behind a network that loses, repeats, delays and reorders. It knows the
 * machines' true state, and lists in `faults` whatever the gate should not have let happen.
 */
export class UnreliableWorld {
  faults = [];
  /** The commands that were begun, in order, each with the log entry and the try that the stored journal gave it. */
  begun = [];
  /** The log entries that a person's requests were answered with. */
  accepted = [];
  #wire = [];
  #results = new Map();
  #underWay = new Set();
  /** The machines between their answer to a reboot and their next boot. */
  #rebooting = new Set();
  #budget;

  constructor(budget) {
    this.#budget = budget;
    // Few tries, so that a short story reaches the escalation.
    const gate = { budgets: { budget }, tries: { perHour: 1 }, confirmWithin: "5s" };
    this.rig = new Rig({ nodes: NODES, gate });
    const decided = new Map();
    this.rig.answer = (id, { key, action }, validForMs) => {
      if (validForMs > 0 && !decided.has(key)) decided.set(key, this.#decided(id, key));
      const until = Date.now() + validForMs;
      this.#wire.push(() => this.#arrive({ id, key, action, ...decided.get(key) }, Date.now() >= until));
    };
  }

  ask(id, action) {
    return this.rig.ask(`n${id}`, action).then(
      ([entry]) => this.accepted.push(entry.id),
      ({ message }) => message.includes("cannot write") || this.faults.push(message),
    );
  }

  fire = (id, [rule, steps]) => this.rig.fire(id, { rule, steps, escalation: [{ type: "reboot" }] });
  resolve = (id, [rule]) => this.rig.resolve(id, rule);
  deliver = (index) => this.lose(index)?.();
  duplicate = (index) => this.#wire[index % this.#wire.length]?.();
  lose = (index) => this.#wire.splice(index % this.#wire.length, 1)[0];
  wait = (seconds) => this.rig.pass(seconds);
  crash = (downMs) => this.rig.crash(downMs);
  disk = (full) => this.rig.core.database.get(`PRAGMA query_only = ${Number(full)}`);

  die(id, service) {
    if (this.rig.machines.get(id)[service] === "running") this.rig.set(id, { [service]: "failed" });
  }

  reconnect() {
    for (const id of upTo(NODES)) if (!this.rig.machines.get(id).off) this.rig.setState(id, "up");
  }

  /** Ends one of the commands that are under way. */
  finish(index, works) {
    const command = [...this.#underWay][index % this.#underWay.size];
    if (!this.#underWay.delete(command)) return;
    const { id, key, action } = command;
    const after = action.type === "stop" ? ["running", "stopped"] : ["failed", "running"];
    if (action.service) this.rig.set(id, { [action.service]: after[Number(works)] });
    if (action.type === "reboot" && works) this.#rebooting.add(id);
    command.worked = works;
    this.#results.set(key, works ? "done" : "failed");
    this.#reply(id, key);
  }

  /** A machine that has agreed to reboot goes down, or comes up again. */
  cycle(index) {
    const id = [...this.#rebooting][index % this.#rebooting.size];
    const machine = this.rig.machines.get(id);
    if (!machine) return;
    machine.off = !machine.off;
    if (machine.off) return this.rig.setState(id, "down");
    this.#rebooting.delete(id);
    Object.assign(machine, { web: "running", db: "running" });
    this.rig.node(id).machineBoot += "+";
    this.rig.setState(id, "up");
  }

  /** Lets all that is pending happen, in order and without a fault. */
  async flow() {
    while (this.#wire.length > 0) this.deliver(0);
    while (this.#rebooting.size > 0) this.cycle(0);
    while (this.#underWay.size > 0) this.finish(0, true);
    while (this.#wire.length > 0) this.deliver(0);
    await this.wait(1);
  }

  /** Lets everything work from now on, until the gate has nothing left to do. */
  async heal() {
    this.disk(false);
    this.reconnect();
    for (const { key } of this.rig.core.alerts.all()) this.rig.core.alerts.end(key, "resolved");
    for (let second = 0; second < 600 && this.rig.actions.recent(1000).some(isOpen); second++) {
      await this.flow();
      for (const id of upTo(NODES)) if (!this.#isBusy(id)) this.rig.set(id, { web: "running", db: "running" });
    }
  }

  #touches({ service }) {
    return !this.#budget.service || (service ?? this.#budget.service) === this.#budget.service;
  }

  #isBusy(id) {
    return this.#rebooting.has(id) || [...this.#underWay].some((each) => each.id === id && this.#touches(each.action));
  }

  #isOut(id) {
    const { web, db } = this.rig.machines.get(id);
    const serves = this.#budget.service ? web === "running" : [web, db].every((state) => /running|stopped/.test(state));
    return !serves || this.#isBusy(id);
  }

  /** Checks a command as it first leaves the collector. */
  #decided(id, key) {
    const job = this.rig.core.database.get("SELECT value FROM gate_state WHERE value ->> '$.flight.key' = ?", key);
    if (!job) return void this.faults.push(`${key} was sent without being journalled`);
    const { steps, index, entries } = JSON.parse(job.value).flight;
    const out = upTo(NODES).filter((each) => this.#isOut(each));
    const disturbs = ({ type, service }) =>
      type !== "start" && (!service || this.rig.machines.get(id)[service] === "running");
    const takes = index === 0 && !out.includes(id) && steps.some((step) => this.#touches(step) && disturbs(step));
    if (takes && out.length >= this.#budget.maxUnavailable) {
      this.faults.push(`n${id} was taken while ${out.join()} were out`);
    }
    return { entry: entries[index].id, attempt: entries[0].id, steps };
  }

  #arrive(command, late) {
    const { id, key } = command;
    if (this.rig.machines.get(id).off) return;
    if (!this.#results.has(key)) {
      this.#results.set(key, late ? "expired" : "running");
      if (!late) this.#begin(command);
    }
    this.#reply(id, key);
  }

  #begin(command) {
    const { id, action, attempt } = command;
    if (this.#rebooting.has(id)) this.faults.push(`n${id} got a ${action.type} while it was rebooting`);
    for (const other of this.#underWay) {
      const subjects = [subjectOf(action), subjectOf(other.action)];
      const collides = subjects[0] === subjects[1] || subjects.includes("reboot") || other.attempt === attempt;
      if (other.id === id && collides) this.faults.push(`n${id} got a ${action.type} during a ${other.action.type}`);
    }
    this.#underWay.add(command);
    this.begun.push(command);
    if (action.service) this.rig.set(id, { [action.service]: DURING[action.type] });
    const busy = upTo(NODES).filter((each) => this.#isBusy(each));
    if (busy.length > this.#budget.maxUnavailable) this.faults.push(`${busy.join()} were acted on at once`);
  }

  #reply(id, key) {
    const result = { key, status: this.#results.get(key), reason: "", output: "" };
    this.#wire.push(() => this.rig.commands.emit("result", id, result));
  }
}
