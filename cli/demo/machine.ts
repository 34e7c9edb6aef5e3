import { randomUUID } from "node:crypto";
import type { Server } from "node:net";
import { outcome, type Order, type Outcome } from "../../agent/effectors/outcome.ts";
import { magicPacket } from "../../shared/power/magic-packet.ts";
import { SSH_PORT } from "./addresses.ts";
import type { PlannedNode } from "./plan.ts";
import type { Processes } from "./processes.ts";
import { sshServer, standInForEffector, type Keys } from "./stand-ins.ts";
import { Vitals } from "./vitals.ts";

export const RETURN_AFTER_MS = 20_000;
const BOOT_MS = 2000;
/** Time for the answer to an order to get out before the machine goes. */
const GRACE_MS = 1000;

/** A pretended computer. While it is on, a real agent runs on it and it answers SSH; off, it waits for its magic packet. */
export class Machine {
  readonly node: PlannedNode;
  /** Until then, an agent that ends is a fault of the demo. */
  hasJoined = false;
  readonly #processes: Processes;
  readonly #vitals: Vitals;
  readonly #sshd: Server;
  readonly #env: NodeJS.ProcessEnv = {};
  #power: "off" | "booting" | "on" | "halting" | "rebooting" = "off";
  #next: NodeJS.Timeout | undefined;

  constructor(node: PlannedNode, keys: Keys, processes: Processes) {
    this.node = node;
    this.#processes = processes;
    this.#vitals = new Vitals(node.root, node, node.mac);
    this.#sshd = sshServer(keys, (command) => this.#answer(command))
      .on("error", processes.fail)
      .unref();
  }

  /** Starts it as a machine that has been on for some days. */
  async join(token: string): Promise<void> {
    const { root, hostKeys, inventory, hasSample } = this.node;
    Object.assign(this.#env, { WAKEHERD_JOIN: token, WAKEHERD_HOST_KEYS: hostKeys, WAKEHERD_INVENTORY: inventory });
    if (!hasSample) this.#env.WAKEHERD_EFFECTOR = await standInForEffector(root, (order) => this.#obey(order));
    this.#boot((1 + 30 * Math.random()) * 86_400);
  }

  advance(seconds: number): void {
    if (this.#power !== "off" && this.#power !== "booting") this.#vitals.advance(seconds);
  }

  hear(packet: Buffer): void {
    if (this.#power === "off" && packet.equals(magicPacket(this.node.mac))) this.#switchOn();
  }

  #switchOn(): void {
    this.#power = "booting";
    this.#after(BOOT_MS, () => this.#boot(BOOT_MS / 1000));
  }

  #boot(upSeconds: number): void {
    if (this.#processes.signal.aborted) return;
    this.#power = "on";
    this.#env.WAKEHERD_BOOT_ID = randomUUID();
    this.#vitals.boot(upSeconds);
    this.#sshd.listen(SSH_PORT, this.node.address);
    this.#startAgent();
  }

  #startAgent(): void {
    this.#processes.start(this.node.name, this.node.args, () => this.#agentEnded(), this.#env);
  }

  /** An agent that is killed comes back, so that its return can be watched too. */
  #agentEnded(): void {
    if (this.#power !== "on") this.#goDark();
    else if (this.hasJoined) this.#after(RETURN_AFTER_MS, () => this.#startAgent());
    else this.#processes.failed(this.node.name);
  }

  #halt(power: "halting" | "rebooting"): void {
    this.#power = power;
    this.#after(GRACE_MS, () => {
      const agent = this.#processes.running.get(this.node.name);
      if (!agent) return this.#goDark();
      agent.kill();
      // One that the user has frozen ignores that.
      this.#after(5 * GRACE_MS, () => agent.kill("SIGKILL"));
    });
  }

  #goDark(): void {
    clearTimeout(this.#next);
    this.#sshd.close();
    if (this.#power === "rebooting") this.#switchOn();
    else this.#power = "off";
  }

  #answer(command: string): string | undefined {
    const { users, load } = this.#vitals;
    if (command === "wakeherd-power status") {
      return `users=${users}\ninhibitors=0\nload=${load.toFixed(2)}\nboot=${this.#env.WAKEHERD_BOOT_ID}\n`;
    }
    if (command !== "wakeherd-power poweroff" && command !== "wakeherd-power suspend") return undefined;
    this.#halt("halting");
    return "";
  }

  /** Its config allows a reboot and the one named command, and the agent passes on nothing else. */
  #obey({ action }: Order): Outcome {
    if (action.type === "reboot") {
      this.#halt("rebooting");
      return outcome("done", "The machine reboots.");
    }
    this.#vitals.flushCache();
    return outcome("done", "The command succeeded.", "The cache is flushed.\n");
  }

  /** A machine has one thing ahead of it at a time. */
  #after(ms: number, then: () => void): void {
    clearTimeout(this.#next);
    this.#next = setTimeout(then, ms).unref();
  }
}
