import { EventEmitter } from "node:events";
import { onTestFinished, vi } from "vitest";
import { gateConfig } from "../../collector/actions/config.ts";
import { startActions } from "../../collector/actions/start.ts";
import { AlertBoard } from "../../collector/alerts/board.ts";
import { SERVICE_SERIES, SERVICE_STATES } from "../../shared/facts/services.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { served } from "../support/routes.ts";

export const START = Date.parse("2027-03-01T12:00:00Z");
export const restartWeb = { type: "restart", service: "web" };

const SERVICES = ["web", "db"];
const named = (name, label) => ({ name, labels: { name: label } });
const servicesLayout = {
  probe: "services",
  periodMs: 1000,
  series: SERVICES.map((name) => named(SERVICE_SERIES, name)),
};
const checksLayout = { probe: "checks", periodMs: 1000, series: [named("check_up", "shop")] };
const sampleOf = (layout, values) => ({
  layout,
  values: Float64Array.from(values),
  deltas: new Float64Array(values.length),
  elapsedMs: 1000,
});

export function offerOf(startTimeMs = 0) {
  return {
    services: SERVICES.map((name) => ({ name, startTimeMs, dependsOn: [] })),
    checks: [{ name: "shop", service: "web" }],
    commands: [{ name: "tidy", timeoutMs: 60_000 }],
    reboot: true,
  };
}

/**
 * The real gate, journal and routes on a clock that the test moves. Each machine has the services web and db, which it
 * reports every second. Commands collect in `sent`, and `answer` decides what becomes of them.
 */
export class Rig {
  sent = [];
  answer = () => ({ status: "done" });
  machines = new Map();

  constructor({ nodes = 1, gate = {}, timeZone = "UTC", node = () => ({}) } = {}) {
    vi.useFakeTimers({ now: START });
    this.options = { config: gateConfig.parse(gate), timeZone };
    this.core = openCore();
    for (let id = 1; id <= nodes; id++) {
      this.machines.set(id, { web: "running", db: "running", shop: 1 });
      this.core.fleet.add(fleetNode(id, { offer: offerOf(), machineBoot: "boot 1", ...node(id) }));
    }
    this.#start();
    this.reportAll();
  }

  #start() {
    const commands = Object.assign(new EventEmitter(), {
      send: (node, command, validForMs) => {
        this.sent.push({ node, ...command, validForMs, second: (Date.now() - START) / 1000 });
        const answer = this.answer(node, command, validForMs);
        if (answer)
          queueMicrotask(() => commands.emit("result", node, { key: command.key, reason: "", output: "", ...answer }));
        return true;
      },
    });
    this.commands = commands;
    this.actions = startActions(this.core, { ...this.options, commands });
    this.app = served(this.actions.routes, "ana");
    const { core } = this;
    this.timer = setInterval(() => core === this.core && this.reportAll(), 1000);
  }

  /** Kills the collector and starts another on what had been committed. Its nodes are `unknown`, as after any start. */
  crash(downMs = 0) {
    const [old, core] = [this.core, openCore()];
    startActions(core, { ...this.options, commands: new EventEmitter() }).close();
    for (const table of ["alerts", "gate_state", "actions", "local_actions"]) {
      const rows = old.database.all(`SELECT * FROM ${table} ORDER BY rowid`).map((row) => Object.values(row));
      core.database.write(() => {
        for (const row of rows) core.database.run(`INSERT INTO ${table} VALUES (${row.map(() => "?").join()})`, ...row);
      });
    }
    this.end();
    vi.setSystemTime(Date.now() + downMs);
    this.core = { ...core, alerts: new AlertBoard(core.database) };
    for (const node of old.fleet.all()) core.fleet.add({ ...node, state: "unknown", latest: new Map() });
    this.#start();
  }

  end() {
    this.actions.close();
    clearInterval(this.timer);
  }

  node(id) {
    return this.core.fleet.get(id);
  }

  setState(ids, state) {
    for (const id of [ids].flat()) {
      this.core.fleet.setState(this.node(id), state, "");
      this.report(id);
    }
  }

  /** Changes a machine's services, and reports at once, as an agent does. */
  set(id, changes) {
    Object.assign(this.machines.get(id), changes);
    this.report(id);
  }

  report(id) {
    if (this.node(id)?.state !== "up") return;
    const machine = this.machines.get(id);
    const states = SERVICES.map((name) => SERVICE_STATES.indexOf(machine[name]));
    const samples = [sampleOf(servicesLayout, states), sampleOf(checksLayout, [machine.shop])];
    this.core.fleet.receive(this.node(id), samples, Date.now(), performance.now());
  }

  reportAll() {
    for (const id of this.machines.keys()) this.report(id);
  }

  /** Fires a rule's alert, or changes the one that is open. */
  fire(node, { rule = "web-down", steps = [restartWeb], escalation = [], ...changes } = {}) {
    const key = `${rule} ${node}`;
    const evidence = [{ fact: "service.up", params: { name: "web" }, value: false }];
    const fresh = { key, rule, node, instance: {}, level: "act", since: Date.now(), firedAt: Date.now() };
    const alert = this.core.alerts.get(key) ?? {
      ...fresh,
      message: "web is down",
      evidence,
      plan: { steps, escalation },
    };
    this.core.alerts.put({ ...alert, state: "firing", ...changes });
  }

  resolve(node, rule = "web-down") {
    this.core.alerts.end(`${rule} ${node}`, "resolved");
  }

  pass(seconds = 0) {
    return vi.advanceTimersByTimeAsync(seconds * 1000);
  }

  /** The commands that an agent would have begun, each once. */
  begun() {
    const first = new Map();
    for (const each of this.sent) if (each.validForMs > 0 && !first.has(each.key)) first.set(each.key, each);
    return [...first.values()];
  }

  log() {
    return this.actions
      .recent(100_000)
      .map(({ node, action, outcome, code }) => `${node} ${action} ${outcome} ${code}`);
  }

  alarms() {
    return [...this.core.alerts.all()].filter(({ level }) => level === "alarm");
  }

  async call(path, body, method = body ? "POST" : "GET") {
    const response = await this.app.request(path, { method, body: body && JSON.stringify(body) });
    const result = await response.json();
    if (!response.ok) throw new Error(result.error);
    return result;
  }

  ask(nodes, action = restartWeb, terms = {}) {
    return this.call("/actions", { nodes, action, ...terms });
  }
}

export function rig(setup) {
  const made = new Rig(setup);
  onTestFinished(() => {
    made.end();
    vi.useRealTimers();
  });
  return made;
}

export const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
