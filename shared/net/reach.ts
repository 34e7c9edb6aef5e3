import { connect, isIP, type Socket } from "node:net";
import type { NodeId } from "../node.ts";
import { codeOf } from "../refusal.ts";
import { AGENT_PORT } from "../wire/protocol.ts";
import type { Unicast } from "./unicast.ts";

/** Who answered: the agent, only its host, or nobody. `unsure` means that the asker itself could not send. */
export const ANSWERS = ["agent", "host", "none", "unsure"] as const;
export type Answer = (typeof ANSWERS)[number];

export const PROBE_MS = 1000;
const TRIES = 4;
const SSH_PORT = 22;
/** A firewall can refuse TCP for an agent that is alive, so its pong gets a moment to arrive. */
const PONG_AFTER_REFUSAL_MS = 100;
const NOBODY_THERE = new Set(["EHOSTUNREACH", "ENETUNREACH", "EHOSTDOWN", "ETIMEDOUT"]);

/**
 * Probes nodes without privileges. The agent answers a UDP ping. The host's kernel answers a TCP connection, by
 * accepting or refusing it, whether or not the agent runs; SSH is tried late, for hosts that filter the agent's port.
 */
export class Reach {
  readonly #unicast: Unicast;
  readonly #localAddress: string | undefined;
  readonly #open = new Set<{ node: NodeId; finish(answer: Answer): void }>();

  constructor(unicast: Unicast, localAddress: string | undefined) {
    this.#unicast = unicast;
    this.#localAddress = localAddress;
  }

  send(addresses: readonly string[], datagram: Uint8Array): void {
    for (const address of addresses) this.#unicast.send(datagram, address, AGENT_PORT);
  }

  ponged(node: NodeId): void {
    for (const probe of this.#open) if (probe.node === node) probe.finish("agent");
  }

  probe(node: NodeId, allAddresses: readonly string[], ping: Uint8Array): Promise<Answer> {
    const localAddress = this.#localAddress;
    const addresses = allAddresses.filter((address) => !localAddress || isIP(address) === isIP(localAddress));
    return new Promise((resolve) => {
      const sockets: Socket[] = [];
      const timers: NodeJS.Timeout[] = [];
      let best: Answer = "none";
      let sent = addresses.length > 0;
      const finish = (answer: Answer): void => {
        this.#open.delete(probe);
        timers.forEach(clearTimeout);
        for (const socket of sockets) socket.destroy();
        resolve(answer);
      };
      // After a stall timers run before sockets are read, so the verdict waits for one more turn of the loop.
      const conclude = (): void => void setImmediate(() => finish(best === "none" && !sent ? "unsure" : best));
      const knock = (host: string, port: number): void => {
        const socket = connect({ host, port, localAddress }, () => (best = "host"));
        sockets.push(socket);
        socket.on("error", (error) => {
          const code = codeOf(error) ?? "";
          if (code === "ECONNREFUSED" || code === "ECONNRESET") best = "host";
          else if (!NOBODY_THERE.has(code)) sent = false;
          if (code === "ECONNREFUSED") timers.push(setTimeout(conclude, PONG_AFTER_REFUSAL_MS));
        });
      };
      // Each try schedules the next, so that a stalled asker still waits the full time.
      const attempt = (number: number): void => {
        if (number === TRIES) return conclude();
        this.send(addresses, ping);
        // A process that is dying may still accept one knock. The next is refused, which ends the wait.
        const port = best === "none" && number === 2 ? SSH_PORT : AGENT_PORT;
        for (const address of addresses) knock(address, port);
        timers.push(setTimeout(attempt, PROBE_MS / TRIES, number + 1));
      };
      const probe = { node, finish };
      this.#open.add(probe);
      attempt(0);
    });
  }

  close(): void {
    for (const probe of this.#open) probe.finish("unsure");
  }
}
