import { randomBytes } from "node:crypto";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { CommandChannel, Core } from "../core.ts";
import type { Managers } from "../pools/cordon-line.ts";
import type { GateConfig } from "./config.ts";
import { refuse } from "./checks.ts";
import { Gate } from "./gate.ts";
import { Journal } from "./journal.ts";
import { liveWorld } from "./live-world.ts";
import type { ActionJson } from "./record.ts";
import type { Switchboard } from "./switchboard.ts";
import type { Moment } from "./world.ts";

export interface ActionOptions {
  config: GateConfig;
  timeZone: string;
  commands: CommandChannel;
  /** Workload managers will be connected, and until then no node counts as drained. */
  awaitsManagers?: boolean;
}

interface Listener {
  change(entry: ActionJson): void;
  hush(): void;
}

const UNCONNECTED: Switchboard = {
  staggerMs: 0,
  objection: () => refuse("not-offered", "nothing here can switch nodes"),
  send() {},
};

/** Deciding, logging and storing so many takes about 10 ms. */
export const JOBS_PER_TURN = 250;

const UNASKED = { code: "no-manager", reason: "the workload managers have not been asked yet" };

/** Gives the gate a clock, a journal and the agents, and carries out what it decides. */
export class Driver {
  readonly gate: Gate;
  readonly journal: Journal;
  switchboard = UNCONNECTED;
  managers: Managers;
  readonly #core: Core;
  readonly #commands: CommandChannel;
  readonly #listener: Listener;
  readonly #origin = Date.now() - performance.now();
  #planned = false;
  /** The next turn, while the gate has more jobs than fit into one. */
  #sequel: NodeJS.Immediate | undefined;
  #closed = false;

  constructor(core: Core, { config, timeZone, commands, awaitsManagers }: ActionOptions, listener: Listener) {
    this.#core = core;
    this.#commands = commands;
    this.#listener = listener;
    this.managers = { delay: () => (awaitsManagers ? UNASKED : undefined), changed() {} };
    this.journal = new Journal(core.database);
    this.gate = new Gate({
      config,
      timeZone,
      world: { ...liveWorld(core, this.#origin, () => this.switchboard), managers: () => this.managers },
      saved: this.journal.saved(),
      alerts: core.alerts.all(),
      run: randomBytes(9).toString("base64url"),
      now: this.moment().now,
    });
  }

  moment(): Moment {
    return { now: this.#origin + performance.now(), wall: Date.now() };
  }

  /** Decides as soon as the event in hand is dealt with: no timer delays it, and a burst shares one commit. */
  decideSoon(): void {
    if (this.#planned || this.#sequel) return;
    this.#planned = true;
    queueMicrotask(() => {
      this.#planned = false;
      this.decide();
    });
  }

  /** Ends when every job that is due now has been decided on. */
  async decideAll(): Promise<void> {
    const isDone = this.gate.jobs.mark();
    for (this.decide(); !isDone() && !this.#closed; this.decide()) await yieldToOthers();
  }

  /** Takes one turn, and goes on in further turns of the event loop if that is not enough. */
  decide(): void {
    if (this.#closed) return;
    const { database, alerts, events, fleet } = this.#core;
    const effects = this.gate.decide(this.moment(), JOBS_PER_TURN);
    clearImmediate(this.#sequel);
    this.#sequel = effects.unfinished ? setImmediate(() => this.decide()) : undefined;
    this.journal.keep(effects);
    for (const alarm of effects.alarms) {
      if ("raise" in alarm) alerts.raise(alarm.raise);
      else alerts.end(alarm.end, alarm.ending);
    }
    const journalled =
      [...effects.sends, ...effects.switchings].some(({ validForMs }) => validForMs > 0) && database.flush();
    for (const { node, command, validForMs } of effects.sends) {
      // A command that is held back here is repeated like a lost one, until it is journalled or has expired.
      if (journalled || validForMs === 0) this.#commands.send(node, command, validForMs);
    }
    for (const { node, command, validForMs } of effects.switchings) {
      if (journalled || validForMs === 0) this.switchboard.send(node, command, validForMs);
    }
    for (const message of effects.news) events.record({ kind: "gate", message }, "warn");
    for (const entry of effects.entries) {
      const { id, action, target, node, by, outcome, code, reason } = entry;
      const message = `${[action, target].filter(Boolean).join(" ")} on ${node} (${by}${entry.why ? `: ${entry.why}` : ""}): ${outcome}: ${reason}`;
      const event = { kind: "action", node: fleet.named(node)?.id, message, detail: { id, outcome, code } };
      events.record(event, outcome === "failed" ? "warn" : "info");
      this.#listener.change({ ...entry });
    }
    if (effects.handover) this.managers.changed();
    if (effects.hush) this.#listener.hush();
  }

  /** Keeps what has happened since the last decision, and begins nothing more. */
  close(): void {
    if (!this.#closed) this.journal.keep(this.gate.turn(this.moment()).effects);
    this.#closed = true;
  }
}
