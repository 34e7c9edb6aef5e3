import type { Command, CommandResult } from "../shared/action.ts";
import type { Log } from "../shared/log.ts";
import { NO_OFFER } from "../shared/node.ts";
import type { AgentConfig } from "./config.ts";
import { machineProbes } from "./probes/list.ts";
import type { Probe } from "./probes/probe.ts";
import type { Services } from "./services/start.ts";

interface Places {
  data: string;
  procfs: string;
  sysfs: string;
}

/** What a node watches, and what it lets the collector do. */
export class Duties {
  probes: Probe[] = [];
  offer = NO_OFFER;
  readonly #places: Places;
  readonly #log: Log;
  #machine: { settings: string; probes: Probe[] } | undefined;
  #services: Services | undefined;
  #closed = false;

  constructor(places: Places, log: Log) {
    this.#places = places;
    this.#log = log;
  }

  /** After the first call, only the probes' settings and the checks may differ. Calls must not overlap. */
  async configure(config: AgentConfig): Promise<void> {
    const { services: named, checks, commands, allowReboot, interval } = config;
    const wants = (probe: "services" | "checks"): boolean => config.probes?.includes(probe) ?? true;
    if (!this.#services && (allowReboot || Object.keys({ ...named, ...checks, ...commands }).length > 0)) {
      const { startServices } = await import("./services/start.ts");
      if (this.#closed) return;
      const context = { dataDir: this.#places.data, intervalMs: interval, log: this.#log };
      this.#services = startServices({ ...config, checks: {} }, context);
    }
    this.#services?.retune(wants("checks") ? checks : {}, interval);

    const settings = JSON.stringify({ ...config, checks: {} });
    if (this.#machine?.settings !== settings) this.#machine = { settings, probes: machineProbes(config, this.#places) };
    const watching = this.#services?.probes.filter(({ name }) => name !== "services" || wants(name)) ?? [];
    this.probes = [...this.#machine.probes, ...watching];
    this.offer = this.#services?.offer ?? NO_OFFER;
  }

  execute(command: Command, expired: boolean, reply: (result: CommandResult) => void): void {
    if (this.#services) return this.#services.execute(command, expired, reply);
    const reason = "this node's config names no service or command, so it allows no actions";
    reply({ key: command.key, status: "refused", reason, output: "" });
  }

  close(): void {
    this.#closed = true;
    this.#services?.close();
  }
}
