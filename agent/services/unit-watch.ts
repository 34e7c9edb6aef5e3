import { messageOf } from "../../shared/refusal.ts";
import { unknownStatus, type ServiceStatus } from "./status.ts";
import type { UnitSignals } from "./unit-signals.ts";
import { showUnits, type UnitStatus } from "./unit-state.ts";

export interface UnitEvents {
  changed(): void;
  /** Somebody stopped the unit, which its state does not always show. */
  stopped(unit: string): void;
}

const RETRY_MS = 5000;

/** The state of some systemd units. It asks systemd only when that signals a change, or else while it cannot listen. */
export class UnitWatch {
  readonly #units: readonly string[];
  readonly #events: UnitEvents;
  /** Units, by id, that were told to stop since systemd was last asked. */
  readonly #toldToStop = new Set<string>();
  #statuses = new Map<string, UnitStatus>();
  #problem = "systemd has not answered yet";
  #signals: UnitSignals | undefined;
  #listenAt = -Infinity;
  #asking: Promise<void> | undefined;
  #next: Promise<void> | undefined;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(units: readonly string[], events: UnitEvents) {
    this.#units = [...new Set(units)];
    this.#events = events;
    if (units.length > 0) this.refresh();
  }

  status(unit: string): ServiceStatus {
    return this.#statuses.get(unit) ?? unknownStatus(this.#problem);
  }

  /** Resolves once everything that systemd has announced so far shows in `status`. */
  async settled(): Promise<void> {
    await (this.#next ?? this.#asking);
  }

  /** One question is out at a time, and all the signals that arrive meanwhile share the next. */
  refresh(): void {
    if (this.#closed) return;
    this.#next ??= (this.#asking ?? Promise.resolve()).then(() => {
      this.#next = undefined;
      return (this.#asking = this.#ask());
    });
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#retry);
    this.#signals?.close();
  }

  async #ask(): Promise<void> {
    clearTimeout(this.#retry);
    if (!this.#signals && performance.now() >= this.#listenAt) await this.#listen();
    const toldToStop = new Set(this.#toldToStop);
    try {
      const statuses = await showUnits(this.#units);
      // What happened before a unit was followed has gone unannounced, so it is asked about again.
      if (await this.#signals?.follow(statuses.map(({ id }) => id)).catch(() => false)) this.refresh();
      this.#statuses = new Map(statuses.map((status, at) => [this.#units[at]!, status]));
    } catch (error) {
      this.#statuses.clear();
      this.#problem = messageOf(error);
    }
    if (this.#closed) return this.close();
    const stopped = [...this.#statuses].filter(([, { id }]) => toldToStop.has(id) && this.#toldToStop.has(id));
    for (const [unit, { id }] of stopped) {
      this.#toldToStop.delete(id);
      this.#events.stopped(unit);
    }
    this.#events.changed();
    if (!this.#signals || this.#statuses.size === 0) this.#retry = setTimeout(() => this.refresh(), RETRY_MS).unref();
  }

  /** Without a system bus, root's `systemctl` still works, and anyone else's says what is wrong. */
  async #listen(): Promise<void> {
    this.#listenAt = performance.now() + RETRY_MS / 2;
    const { listenToUnits } = await import("./unit-signals.ts");
    this.#signals = await listenToUnits({
      changed: () => this.refresh(),
      leftAtRest: (id, ownJob) => {
        const wasStopped = [...this.#statuses.values()].some((unit) => unit.id === id && unit.state === "stopped");
        if (ownJob || wasStopped) this.#toldToStop.add(id);
      },
      stirred: (id) => this.#toldToStop.delete(id),
      lost: () => {
        if (!this.#signals) return;
        this.#signals = undefined;
        this.refresh();
      },
    }).catch(() => undefined);
  }
}
