import type { EventJson } from "../../collector/fleet/event-json.ts";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import type { DaemonSetup } from "./daemon.ts";
import type { Host } from "./host.ts";
import { makeProcfs, PROCFS } from "./procfs.ts";
import { until } from "./wait.ts";

export const RULES = "/etc/wakeherd/rules";

export interface CollectorSetup extends DaemonSetup {
  /** Rule files by name, which replace the shipped rules. */
  rules?: Record<string, object>;
}

export interface AgentSetup extends DaemonSetup {
  /** Gives the agent a `--procfs` tree with this load average, which `setLoad` changes. */
  load?: number;
}

/** A collector in the lab, as an operator on its host sees it. */
export class Fleet {
  #token: Promise<string> | undefined;

  private constructor(readonly host: Host) {}

  /** For a collector that the test has installed by itself. */
  static on(host: Host): Fleet {
    return new Fleet(host);
  }

  static async start(host: Host, { rules, ...setup }: CollectorSetup = {}): Promise<Fleet> {
    if (rules) await host.exec(["mkdir", "-p", RULES]);
    for (const [file, content] of Object.entries(rules ?? {})) await host.write(`${RULES}/${file}`, content);
    await host.collector.install({
      ...setup,
      environment: { ...(rules && { WAKEHERD_RULES: RULES }), ...setup.environment },
    });
    const fleet = new Fleet(host);
    await until("the collector answers", async () => {
      if ((await host.collector.pid()) === 0) throw new Error(`the collector ended:\n${await host.collector.log()}`);
      return fleet.nodes().catch(() => false);
    });
    return fleet;
  }

  /** Runs `wakeherd … --json` on the collector's host. Throws unless it exits with 0. */
  async cli<Output>(...words: string[]): Promise<Output> {
    return JSON.parse(await this.host.exec(["wakeherd", ...words, "--json"])) as Output;
  }

  /** Reads the API. To poll so costs far less than to start the command line. */
  async api<Output>(path: string): Promise<Output> {
    const socket = ["--unix-socket", `${this.host.collector.data}/api.sock`];
    const curl = ["curl", "--silent", "--show-error", "--fail-with-body", ...socket, `http://collector/api${path}`];
    return JSON.parse(await this.host.exec(curl)) as Output;
  }

  nodes(): Promise<NodeJson[]> {
    return this.api("/nodes");
  }

  async node(host: Host): Promise<NodeJson | undefined> {
    return (await this.nodes()).find((node) => node.name === host.name);
  }

  events(kind: string, host?: Host): Promise<EventJson[]> {
    return this.api(`/events?kind=${kind}&limit=1000${host ? `&nodes=${host.name}` : ""}`);
  }

  /** Every state that a node has been in, in order. */
  async states(host: Host): Promise<string[]> {
    return (await this.events("state", host)).map(({ detail }) => (detail as { state: string }).state);
  }

  /** The `aggregator` that a node last began to send through, and what it was `foundBy`. */
  async route(host: Host): Promise<unknown> {
    return (await this.events("route", host)).at(-1)?.detail;
  }

  /** One join token, made on first use. */
  token(): Promise<string> {
    return (this.#token ??= this.cli<{ token: string }>("token", "create").then(({ token }) => token));
  }

  /** Installs and starts an agent, and does not wait for it to join. */
  async startAgent(host: Host, { load, flags = [], ...setup }: AgentSetup = {}): Promise<void> {
    if (load !== undefined) await makeProcfs(host, load);
    const procfs = load === undefined ? [] : ["--procfs", PROCFS];
    await host.agent.install({ ...setup, flags: [...flags, ...procfs] }, await this.token());
  }

  /** Starts agents on all the hosts at once, and waits until each is `up`. */
  async join(hosts: readonly Host[], setup: AgentSetup = {}): Promise<void> {
    await Promise.all(hosts.map((host) => this.startAgent(host, setup)));
    await this.untilUp(hosts);
  }

  async untilUp(hosts: readonly Host[]): Promise<void> {
    let late = hosts;
    await until("the agents are up", async () => {
      const nodes = await this.nodes();
      late = hosts.filter((host) => !nodes.some((node) => node.name === host.name && node.state === "up"));
      return late.length === 0;
    }).catch(async (cause: unknown) => {
      const logs = await Promise.all(late.map(async (host) => `${host.name} is not up:\n${await host.agent.log()}`));
      throw new Error(logs.join("\n"), { cause });
    });
  }
}
