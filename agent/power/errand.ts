import { join } from "node:path";
import { lookAt } from "../../shared/power/look.ts";
import { sendMagicPacket } from "../../shared/power/magic-packet.ts";
import type { PowerAnswer, PowerOrder, WakeTarget } from "../../shared/power/notes.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Errand, ErrandContext } from "../errands.ts";
import { Stored } from "../stored.ts";
import { HeldWakes } from "./held-wakes.ts";
import { readCards, readHostKeys, type Ethtool } from "./report.ts";

/** An agent that has just started is not connected yet, which does not mean that the collector is away. */
const CONNECT_MS = 10_000;

type Hold = Extract<PowerOrder, { type: "hold" }>;

/** Only the root effector can read a card's setting. */
const ethtool: Ethtool = async (device) => {
  const socket = process.env.WAKEHERD_EFFECTOR;
  if (!socket) return "";
  const { askRootEffector } = await import("../effectors/root-client.ts");
  return (await askRootEffector(socket, { readCard: device }, AbortSignal.timeout(15_000))).output;
};

/** The agent's part in switching its neighbours, and in having its own machine switched. */
export class PowerErrand implements Errand {
  readonly #context: ErrandContext;
  readonly #file: Stored<Hold>;
  readonly #woken = new Set<string>();
  readonly #settings = new Map<string, { at: number; text: Promise<string> }>();
  #held: { wakes: HeldWakes; port: number } | undefined;
  #stored: string | undefined;
  #patientUntil = performance.now() + CONNECT_MS;

  constructor(context: ErrandContext) {
    this.#context = context;
    this.#file = new Stored(join(context.dataDir, "held-wakes.json"), context.log);
    const stored = this.#file.read();
    this.#stored = JSON.stringify(stored);
    if (stored) this.#arm(stored);
  }

  receive(message: unknown): void {
    const order = message as PowerOrder;
    this.#answer(order).then(
      (answer) => answer && this.#context.tell(answer),
      (error: unknown) =>
        this.#context.log.warn(`cannot carry out the collector's "${order.type}": ${messageOf(error)}`),
    );
  }

  observe(_samples: unknown, now: number, connected: boolean): void {
    const context = this.#context;
    this.#file.retry(now);
    if (connected) {
      this.#patientUntil = 0;
      if (this.#woken.size > 0 && context.tell({ type: "woke", nodes: [...this.#woken] })) this.#woken.clear();
      return;
    }
    const held = this.#held;
    if (!held || now < this.#patientUntil) return;
    for (const { node, targets } of held.wakes.due(context.collectorTime())) {
      if (!this.#woken.has(node)) context.log.info(`the collector is away, so this node wakes ${node}`);
      this.#woken.add(node);
      void this.#send(targets, held.port).then((fault) => fault && context.log.warn(`cannot wake ${node}: ${fault}`));
    }
  }

  close(): void {
    this.#held = undefined;
  }

  async #answer(order: PowerOrder): Promise<PowerAnswer | undefined> {
    const { address, sysfs } = this.#context;
    switch (order.type) {
      case "hold":
        this.#hold(order);
        return undefined;
      case "wake":
        return { type: "wake", id: order.id, fault: await this.#send(order.targets, order.port) };
      case "look":
        return { type: "look", id: order.id, ...(await lookAt(order.address, order.port, address)) };
      case "report": {
        const { maxAgeMs } = order;
        const cards = await readCards(sysfs, address, maxAgeMs === undefined ? undefined : this.#ethtool(maxAgeMs));
        const hostKeys = readHostKeys(process.env.WAKEHERD_HOST_KEYS ?? "/etc/ssh");
        return { type: "report", id: order.id, cards, hostKeys };
      }
    }
  }

  #ethtool(maxAgeMs: number): Ethtool {
    return (device) => {
      const known = this.#settings.get(device);
      if (known && performance.now() - known.at < maxAgeMs) return known.text;
      const text = ethtool(device);
      this.#settings.set(device, { at: performance.now(), text });
      return text;
    };
  }

  #send(targets: readonly WakeTarget[], port: number): Promise<string | undefined> {
    const sends = targets.map((target) => sendMagicPacket(target, port, this.#context.address));
    return Promise.all(sends).then(() => undefined, messageOf);
  }

  #arm({ wakes, port, staggerMs }: Hold): void {
    this.#held = wakes.length > 0 ? { wakes: new HeldWakes(wakes, staggerMs), port } : undefined;
  }

  #hold(hold: Hold): void {
    this.#arm(hold);
    const kept = this.#held && hold;
    const text = JSON.stringify(kept);
    if (text !== this.#stored) this.#file.replace(kept);
    this.#stored = text;
  }
}
