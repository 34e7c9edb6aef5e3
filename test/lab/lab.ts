import { baseRoot, Holder } from "./holder.ts";
import { Host } from "./host.ts";
import { Network } from "./network.ts";

export interface HostOptions {
  /** The subnet, from 1 to 254, of each of its cards. By default it has one card, on subnet 1. */
  subnets?: readonly number[];
  /** Leaves out systemd. */
  light?: boolean;
}

/**
 * Hosts on a closed network, all on this machine. Any number of labs can run at once.
 *
 *     const lab = await Lab.start();
 *     const [head, web] = await lab.addHosts(["head", "web"]);
 *     const fleet = await Fleet.start(head);
 *     await fleet.join([web]);
 *     const replug = await lab.network.pullCable(web);
 *     await lab.end();
 */
export class Lab {
  readonly network: Network;
  readonly holder: Holder;
  readonly #base: string;
  /** Ends the addresses of the newest host. */
  #lastNumber = 10;

  private constructor(holder: Holder, base: string) {
    this.holder = holder;
    this.#base = base;
    this.network = new Network(holder);
  }

  static async start(): Promise<Lab> {
    if (process.getuid?.() !== 0) throw new Error("the lab needs root; see docs/testing.md");
    const base = await baseRoot();
    return new Lab(await Holder.start(), base);
  }

  /** Makes a host and boots it. The first is 10.1.0.11, the second 10.1.0.12, and so on. */
  async addHost(name: string, { subnets = [1], light = false }: HostOptions = {}): Promise<Host> {
    const cards = await this.network.attach(name, ++this.#lastNumber, subnets);
    const host = new Host(this.holder, name, cards, light);
    await host.create(this.#base);
    await host.boot();
    return host;
  }

  addHosts<const Names extends readonly string[]>(names: Names, options?: HostOptions) {
    return Promise.all(names.map((name) => this.addHost(name, options))) as Promise<{ [Index in keyof Names]: Host }>;
  }

  /** Removes everything. The end of the test process does the same. */
  end(): Promise<void> {
    return this.holder.end();
  }
}
