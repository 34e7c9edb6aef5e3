import { isPowerAction, type AnyAction } from "../../shared/action.ts";
import type { Alert, AlertEnding } from "../../shared/alert.ts";
import type { NodeId, Offer } from "../../shared/node.ts";
import type { GateConfig } from "./config.ts";
import { Gate, SWEEP_MS } from "./gate.ts";
import { actionsIn, serviceOf } from "./kinds/list.ts";
import type { ActionJson } from "./record.ts";
import type { GateNode, ServiceReading, World } from "./world.ts";

/** With nothing to wait for but the storm brake, time passes in longer strides. */
const IDLE_STRIDE_MS = 60_000;

type Reading = Omit<ServiceReading, "at">;

/**
 * The live gate on a virtual clock, with no database and no agents: every command is answered `done` at once, and a
 * reboot, wake or shutdown takes no time. Alerts end only when the caller ends them.
 */
export class Rehearsal {
  readonly #gate: Gate;
  readonly #nodes = new Map<NodeId, GateNode>();
  /** The nodes that were declared without an offer, and allow whatever their rules ask for. */
  readonly #obliging = new Set<NodeId>();
  readonly #readings = new Map<string, Reading>();
  readonly #alerts = new Map<string, Alert>();
  readonly #log = new Map<string, ActionJson>();
  #now: number;

  constructor({ config, timeZone, start }: { config: GateConfig; timeZone: string; start: number }) {
    this.#now = start;
    const world: World = {
      node: (id) => this.#nodes.get(id),
      nodes: () => this.#nodes.values(),
      service: (id, name) => ({ ...(this.#readings.get(`${id} ${name}`) ?? { up: true }), at: this.#now }),
      power: () => ({ staggerMs: 0, objection: () => undefined }),
      journalFault: () => undefined,
    };
    this.#gate = new Gate({ config, timeZone, world, saved: new Map(), alerts: [], run: "rehearsal", now: start });
  }

  /** Adds a node, or changes one. */
  setNode(node: Pick<GateNode, "id" | "name"> & Partial<GateNode>): void {
    if (node.offer) this.#obliging.delete(node.id);
    else if (!this.#nodes.has(node.id)) this.#obliging.add(node.id);
    const offer: Offer = { services: [], checks: [], commands: [], reboot: true };
    const flags = { approved: true, protected: false, hostsCollector: false };
    const usual = { domain: "default", labels: {}, state: "up", machineBoot: "first", offer, ...flags } as const;
    this.#nodes.set(node.id, { ...usual, ...this.#nodes.get(node.id), ...node });
    this.#gate.nodeChanged(node.id, this.#now);
  }

  /** What budgets and the time for a slow start go by. A service is up until this says otherwise. */
  setService(node: NodeId, name: string, reading: Reading): void {
    this.#readings.set(`${node} ${name}`, reading);
    this.#oblige(node, { type: "restart", service: name });
  }

  alert(alert: Alert): void {
    const { node, plan } = alert;
    this.#alerts.set(alert.key, alert);
    if (node !== undefined && plan) {
      for (const action of actionsIn([...plan.steps, ...plan.escalation])) this.#oblige(node, action);
    }
    this.#gate.alertChanged(alert);
  }

  endAlert(key: string, ending: AlertEnding): void {
    const alert = this.#alerts.get(key);
    this.#alerts.delete(key);
    if (alert) this.#gate.alertEnded(alert, ending);
  }

  pause(on: boolean): void {
    this.#gate.setPause(on ? { by: "the test", reason: "", since: this.#now } : undefined);
  }

  /** Decides on all that was fed in at the present moment together, and then lets time pass. */
  advanceTo(time: number): void {
    this.#decide();
    while (this.#now < time) {
      const isIdle = this.#gate.jobs.size === 0 && this.#gate.storm.all().length === 0;
      this.#now = Math.min(time, this.#now + (isIdle ? IDLE_STRIDE_MS : SWEEP_MS));
      this.#decide();
    }
  }

  /** The action log, oldest first. */
  actions(): ActionJson[] {
    this.#decide();
    return [...this.#log.values()].map((entry) => ({ ...entry }));
  }

  #decide(): void {
    const now = this.#now;
    const { entries, sends, switchings } = this.#gate.decide({ now, wall: now });
    for (const entry of entries) this.#log.set(entry.id, entry);
    for (const { node, command } of [...sends, ...switchings]) {
      const { type } = command.action;
      if (isPowerAction(command.action))
        this.setNode({ id: node, name: this.#nodes.get(node)!.name, state: type === "shutdown" ? "off" : "up" });
      if (type === "reboot") this.#nodes.get(node)!.machineBoot = command.key;
      this.#gate.answered(node, { key: command.key, status: "done", reason: "", output: "" }, now);
    }
    if (sends.length + switchings.length > 0) this.#decide();
  }

  #oblige(node: NodeId, action: AnyAction): void {
    if (!this.#obliging.has(node)) return;
    const { services, commands } = this.#nodes.get(node)!.offer;
    const service = serviceOf(action);
    if (service !== undefined && !services.some(({ name }) => name === service)) {
      services.push({ name: service, startTimeMs: 0, dependsOn: [] });
    }
    if (action.type === "run" && !commands.some(({ name }) => name === action.command)) {
      commands.push({ name: action.command, timeoutMs: 0 });
    }
  }
}
