import type { Host, Signal } from "./host.ts";
import { until } from "./wait.ts";

/** Where every host sees this checkout, read-only. */
export const CHECKOUT = "/usr/src/wakeherd";

export interface DaemonSetup {
  /** The content of its config file. */
  config?: object;
  /** Further command-line words, such as `["--domain", "east"]`. They must hold no spaces. */
  flags?: readonly string[];
  environment?: Record<string, string>;
  /** Lines that override the unit's `[Service]` section, such as `Restart=no`. */
  unit?: string;
}

/** The agent or the collector of a host: the shipped unit, or on a light host a bare process that runs as root. */
export class Daemon {
  readonly unit: string;
  readonly data: string;
  readonly #host: Host;
  readonly #kind: "agent" | "collector";
  #lightCommand: string[] = [];

  constructor(host: Host, kind: "agent" | "collector") {
    this.#host = host;
    this.#kind = kind;
    this.unit = `wakeherd-${kind}`;
    this.data = `/var/lib/${this.unit}`;
  }

  /** Installs and starts it as an operator would. On a host with systemd, it is ready when this returns. */
  async install({ config = {}, flags = [], environment = {}, unit }: DaemonSetup, token?: string): Promise<void> {
    const host = this.#host;
    const configFile = `/etc/wakeherd/${this.#kind}.jsonc`;
    await host.write(configFile, config);
    if (host.light) {
      const variables = assignments({ ...environment, ...(token && { WAKEHERD_JOIN: token }) });
      const daemon = ["wakeherd", this.#kind, "--data", this.data, "--config", configFile];
      this.#lightCommand = ["env", ...variables, ...daemon, ...flags];
      return this.start();
    }
    const variables = assignments({ ...environment, WAKEHERD_OPTIONS: flags.join(" ") });
    await host.write(`/etc/wakeherd/${this.#kind}.env`, `${variables.join("\n")}\n`);
    if (unit) await host.write(`/etc/systemd/system/${this.unit}.service.d/lab.conf`, `[Service]\n${unit}\n`);
    await host.exec([`${CHECKOUT}/systemd/install.sh`, this.#kind, ...(token ? ["--join-file", "-"] : [])], token);
  }

  async start(): Promise<void> {
    const detached = `"$@" >>/var/log/${this.unit} 2>&1 & echo $! >/run/${this.unit}.pid`;
    const light = ["setsid", "sh", "-c", detached, "sh", ...this.#lightCommand];
    await this.#host.exec(this.#host.light ? light : ["systemctl", "start", this.unit]);
  }

  /** Stops it cleanly, and waits until it has gone. */
  async stop(): Promise<void> {
    if (this.#host.light) await this.signal("TERM");
    else await this.#host.exec(["systemctl", "stop", this.unit]);
    await until(`${this.unit} has stopped`, async () => (await this.pid()) === 0);
  }

  /** `STOP` freezes it, and `CONT` thaws it. After `KILL`, systemd starts it again unless it has `Restart=no`. */
  async signal(signal: Signal): Promise<void> {
    if (this.#host.light) await this.#host.exec(`kill -${signal} $(cat /run/${this.unit}.pid)`);
    else await this.#host.signalUnit(this.unit, signal);
  }

  /** Its process id within the host, or 0 if it is not running. */
  async pid(): Promise<number> {
    if (!this.#host.light) return Number(await this.#host.unitProperty(this.unit, "MainPID"));
    return Number((await this.#host.run(`ps -o pid= -p $(cat /run/${this.unit}.pid)`)).stdout);
  }

  async log(): Promise<string> {
    if (this.#host.light) return this.#host.exec(["cat", `/var/log/${this.unit}`]);
    return (await this.#host.journal(this.unit)).map((entry) => entry.message).join("\n");
  }
}

function assignments(variables: Record<string, string>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}
