import type { AlertEnding } from "../../shared/alert.ts";
import type { Database } from "../storage/database.ts";
import { Ledger, type World } from "./ledger.ts";
import type { Item } from "./notice.ts";
import type { Receiver } from "./receivers/receiver.ts";
import { newNotice, Sender, type SenderSetting } from "./sender.ts";
import { loadThreads, saveThread } from "./store.ts";

/** Never steps, yet is near enough to Unix time for a reminder's schedule to carry over a restart. */
function steadyNow(): number {
  return performance.timeOrigin + performance.now();
}

/** Joins one receiver's ledger to the clock, the disk and its sender. */
export class Channel {
  readonly sender: Sender;
  readonly #ledger: Ledger;
  readonly #database: Database;

  constructor(name: string, receiver: Receiver, setting: SenderSetting) {
    const { database, alerts } = setting.core;
    const stored = loadThreads(database, name);
    this.#database = database;
    this.#ledger = new Ledger(setting.config.groupWait, receiver, stored, steadyNow());
    this.sender = new Sender(name, receiver, setting, {
      told: () => this.#ledger.told(),
      dropped: ({ entries }) => {
        this.#ledger.retract(entries, steadyNow());
        this.#save();
      },
    });
    // Nobody saw these end, so nothing shows that they recovered.
    for (const { item } of stored) if (!alerts.get(item.key)) this.end(item.key, "withdrawn");
  }

  has(key: string): boolean {
    return this.#ledger.has(key);
  }

  observe(item: Item): void {
    this.#ledger.observe(item, steadyNow());
    this.#save();
  }

  end(key: string, how: AlertEnding): void {
    if (!this.#ledger.has(key)) return;
    this.#ledger.end(key, how, Date.now(), steadyNow());
    this.#save();
  }

  tick(world: Omit<World, "outbox">): void {
    const entries = this.#ledger.decide(steadyNow(), { ...world, outbox: this.sender.outbox.fill });
    if (entries.length > 0) this.sender.outbox.push(newNotice(entries));
    this.#save();
    this.sender.wake();
  }

  /** Called in the same turn as the change, so that the alert, the ledger and the outbox share a commit. */
  #save(): void {
    for (const [key, thread] of this.#ledger.takeChanges()) saveThread(this.#database, this.sender.name, key, thread);
  }
}
