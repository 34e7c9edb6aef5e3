import { EventEmitter } from "node:events";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { Executor } from "../../agent/effectors/executor.ts";
import { LocalRules } from "../../agent/local-rules/errand.ts";
import { gateConfig } from "../../collector/actions/config.ts";
import { startActions } from "../../collector/actions/start.ts";
import { startLocalRules } from "../../collector/local-rules/start.ts";
import { LOCAL_RULES_TOPIC } from "../../shared/rules/local.ts";
import { compile, leaf, rule, services } from "../rules/rig.ts";
import { fleetNode, memoryLog, openCore, scratch } from "../support/core.ts";
import { served } from "../support/routes.ts";

export const START = Date.parse("2027-03-01T12:00:00Z");
export const mend = (more = {}) =>
  rule(leaf("service.up", "equal", false), {
    name: "mend",
    level: "act",
    local: true,
    event: { type: "restart" },
    ...more,
  });

const offer = {
  services: ["app", "db"].map((name) => ({ name, startTimeMs: 0, dependsOn: [] })),
  checks: [],
  commands: [],
  reboot: false,
};
const overTheWire = (message) => JSON.parse(JSON.stringify(message));

/** One agent's errand and executor, and the collector's part with its real gate and database, on a fake clock. */
export async function startRig({ rules = [mend()], gate = {}, node = {} } = {}) {
  const toFake = ["Date", "performance", "setTimeout", "clearTimeout", "setInterval", "clearInterval"];
  vi.useFakeTimers({ now: START, toFake });
  const folder = scratch();
  const settle = async () => {
    await rig.agent.loading;
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
  };
  let stopCollector, executor, notes;
  const rig = {
    folder,
    log: memoryLog(),
    rules: compile(rules),
    connected: false,
    states: { app: "running", db: "running" },
    /** What a restart does, and what the node answers. */
    restart: (service) => {
      rig.states[service] = "running";
      return { status: "done", reason: "", output: "" };
    },
    /** Each restart that was carried out, as the service and the second. */
    restarts: [],
    /** The notes that reached the agent, and whether those of some kind are lost. */
    told: [],
    loses: () => false,
    /** How far the agent's own clock is behind, until it hears the collector. */
    behindMs: 0,

    startCollector(config = gate) {
      stopCollector?.();
      rig.connected = false;
      const core = (rig.core = openCore(join(folder, "db")));
      core.fleet.add((rig.node = fleetNode(1, { offer, ...node })));
      notes = Object.assign(new EventEmitter(), {
        send: () => false,
        tell(_, __, note) {
          if (rig.connected && !rig.loses(note)) {
            rig.told.push(note);
            queueMicrotask(() => rig.agent.receive(overTheWire(note)));
          }
          return rig.connected;
        },
      });
      const options = { gate: gateConfig.parse(config), timeZone: "UTC" };
      const actions = (rig.actions = startActions(core, { ...options, config: options.gate, commands: notes }));
      const local = startLocalRules(core, { notes, actions, rules: { inForce: () => rig.rules }, config: options });
      stopCollector = () => [local, actions, core.database].forEach((part) => part.close());
    },
    async startAgent() {
      rig.agent?.close();
      executor?.close();
      rig.connected = false;
      const perform = async ({ action }) => {
        const result = await Promise.resolve(rig.restart(action.service));
        if (result.status !== "refused") rig.restarts.push([action.service, (Date.now() - START) / 1000]);
        return result;
      };
      executor = new Executor(join(folder, "ledger"), perform, rig.log);
      const execute = executor.execute.bind(executor);
      let heard = false;
      rig.agent = new LocalRules({
        dataDir: folder,
        log: rig.log,
        duties: { offer, probes: [{ name: "services" }], execute },
        collectorTime() {
          heard ||= rig.connected;
          return Date.now() - (heard ? 0 : rig.behindMs);
        },
        tell(note) {
          if (rig.connected && !rig.loses(note)) queueMicrotask(() => rig.fromAgent(note));
          return rig.connected;
        },
      });
      rig.execute = rig.agent.screen(execute);
      await settle();
    },
    fromAgent: (note) => notes.emit("note", 1, LOCAL_RULES_TOPIC, overTheWire(note)),
    async connect() {
      rig.connected = true;
      notes.emit("begin", 1);
      await rig.run(1);
    },
    /** One frame a second, or in longer strides. */
    async run(seconds, stride = 1) {
      for (let second = 0; second < seconds; second += stride) {
        await vi.advanceTimersByTimeAsync(1000 * stride);
        rig.agent.observe(rig.states ? [services(rig.states)] : [], performance.now(), rig.connected);
        await settle();
      }
    },
    /** A command of the collector's, and its answer. */
    command: (key, automatic = true) =>
      new Promise((resolve) => {
        const command = { key, action: { type: "restart", service: "app" }, automatic };
        rig.execute(command, false, (result) => result.status === "running" || resolve(result));
      }),
    async api(path, body = {}) {
      const response = await served(rig.actions.routes, "ann").request(path, {
        method: "POST",
        body: JSON.stringify(body),
      });
      if (!response.ok) throw new Error(await response.text());
      await rig.run(1);
    },
    actionLog: () => rig.actions.recent(5000),
  };
  onTestFinished(() => {
    rig.agent.close();
    executor.close();
    stopCollector();
    vi.useRealTimers();
  });
  rig.startCollector();
  await rig.startAgent();
  await rig.connect();
  return rig;
}

/** Cuts the agent off, and kills its services. */
export function outage(rig, dead = ["app"]) {
  rig.connected = false;
  for (const service of dead) rig.states[service] = "failed";
}
