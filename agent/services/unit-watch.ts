import { messageOf } from "../../shared/refusal.ts";
import { unknownStatus, type ServiceStatus } from "./status.ts";
import { showUnits, type UnitStatus } from "./unit-state.ts";

export interface UnitEvents {
  changed(): void;
  /** Somebody stopped the unit, which its state does not always show. */
  stopped(unit: string): void;
}

const RETRY_MS = 5000;

/** The state of some systemd units. */
export class UnitWatch {
  readonly #units: readonly string[];
  readonly #events: UnitEvents;
  #statuses = new Map<string, UnitStatus>();
  #problem = "systemd has not answered yet";
  #asking: Promise<void> | undefined;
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

  /** Resolves once everything that systemd has announced shows in `status`. */
  async settled(): Promise<void> {
    await this.#asking;
  }

  refresh(): void {
    this.#asking ??= this.#ask();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#retry);
  }

  async #ask(): Promise<void> {
    clearTimeout(this.#retry);
    try {
      const statuses = await showUnits(this.#units);
      this.#statuses = new Map(statuses.map((status, at) => [this.#units[at]!, status]));
    } catch (error) {
      this.#statuses.clear();
      this.#problem = messageOf(error);
    }
    this.#asking = undefined;
    if (this.#closed) return;
    this.#events.changed();
    this.#retry = setTimeout(() => this.refresh(), RETRY_MS).unref();
  }
}
