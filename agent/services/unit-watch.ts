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
  #units: readonly string[];
  readonly #events: UnitEvents;
  /** Units, by id, that were told to stop since systemd was last asked. */
  readonly #toldToStop = new Set<string>();
  /** Each unit that is asked about costs systemd a few milliseconds, so only these are. */
  readonly #stale = new Set<string>();
  readonly #statuses = new Map<string, UnitStatus>();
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
    this.refresh();
  }

  status(unit: string): ServiceStatus {
    return this.#statuses.get(unit) ?? unknownStatus(this.#problem);
  }

  /** `undefined` while systemd has not said. */
  known(unit: string): UnitStatus | undefined {
    return this.#statuses.get(unit);
  }

  /** Watches these too, and asks about them now. */
  follow(units: readonly string[]): void {
    this.#units = [...new Set([...this.#units, ...units])];
    this.refresh(units);
  }

  /** Resolves once everything that systemd has announced so far shows in `status`. */
  async settled(): Promise<void> {
    await (this.#next ?? this.#asking);
  }

  /** One question is out at a time, and all the signals that arrive meanwhile share the next. */
  refresh(units: readonly string[] = this.#units): void {
    if (this.#closed || units.length === 0) return;
    for (const unit of units) this.#stale.add(unit);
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

  /** The configured names of a unit, of which there can be several. */
  #namesOf(id: string): string[] {
    return this.#units.filter((unit) => (this.#statuses.get(unit)?.id ?? unit) === id);
  }

  async #ask(): Promise<void> {
    if (!this.#signals && performance.now() >= this.#listenAt) await this.#listen();
    const units = [...this.#stale];
    this.#stale.clear();
    const toldToStop = [...this.#toldToStop];
    try {
      const statuses = await showUnits(units);
      statuses.forEach((status, at) => this.#statuses.set(units[at]!, status));
      // What happened before a unit was followed has gone unannounced, so it is asked about again.
      if (await this.#signals?.follow(statuses.map(({ id }) => id)).catch(() => false)) this.refresh(units);
    } catch (error) {
      for (const unit of units) this.#statuses.delete(unit);
      this.#problem = messageOf(error);
    }
    if (this.#closed) return this.close();
    for (const id of toldToStop) {
      const known = this.#namesOf(id).filter((unit) => this.#statuses.has(unit));
      if (known.length > 0 && this.#toldToStop.delete(id)) for (const unit of known) this.#events.stopped(unit);
    }
    this.#events.changed();
    if (this.#signals && this.#statuses.size === this.#units.length) return;
    this.#retry ??= setTimeout(() => {
      this.#retry = undefined;
      this.refresh();
    }, RETRY_MS).unref();
  }

  /** Without a system bus, root's `systemctl` still works, and anyone else's says what is wrong. */
  async #listen(): Promise<void> {
    this.#listenAt = performance.now() + RETRY_MS / 2;
    const { listenToUnits } = await import("./unit-signals.ts");
    this.#signals = await listenToUnits({
      changed: (id) => this.refresh(id === undefined ? this.#units : this.#namesOf(id)),
      leftAtRest: (id, ownJob) => {
        const wasStopped = this.#namesOf(id).some((unit) => this.status(unit).state === "stopped");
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
