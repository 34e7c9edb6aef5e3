import { randomUUID } from "node:crypto";
import type { Core } from "../core.ts";
import type { NotifyConfig } from "./config.ts";
import { DeliveryFailure } from "./failure.ts";
import type { Entry, Item, Notice } from "./notice.ts";
import type { Receiver } from "./receivers/receiver.ts";
import { attempt, retryDelay } from "./retry.ts";
import { RECEIVER_RULE, receiverAlertKey } from "./routing.ts";
import { Outbox } from "./store.ts";
import { titleOf } from "./wording.ts";

const FAILURES_BEFORE_ALERT = 6;

export interface SenderSetting {
  core: Core;
  config: NotifyConfig;
  viewUrl: string | undefined;
  stop: AbortSignal;
}

/** What the sender needs of whoever decides the notices. */
export interface Source {
  /** What the receiver believes to be firing. */
  told(): Item[];
  dropped(notice: Notice): void;
}

export function newNotice(entries: Entry[]): Notice {
  return { id: randomUUID(), time: Date.now(), entries };
}

/** The retry stage of every receiver: one notice at a time, in order, each until it is taken or refused. */
export class Sender {
  readonly name: string;
  readonly receiver: Receiver;
  readonly outbox: Outbox;
  /** Failures in a row, and the cause of the last. */
  failures = 0;
  error: string | undefined;
  /** By `performance.now()`. */
  nextTryAt = 0;
  readonly #setting: SenderSetting;
  readonly #source: Source;
  #refreshAt = 0;
  #running: Promise<void> | undefined;

  constructor(name: string, receiver: Receiver, setting: SenderSetting, source: Source) {
    this.name = name;
    this.receiver = receiver;
    this.outbox = new Outbox(setting.core.database, name);
    this.#setting = setting;
    this.#source = source;
  }

  /** Sends whatever is due, unless it is already doing so. */
  wake(): void {
    this.#running ??= this.#drain().finally(() => (this.#running = undefined));
  }

  async idle(): Promise<void> {
    await this.#running;
  }

  /** Sends past the outbox, once. Gives the cause if the notice did not reach everyone. */
  async test(notice: Notice): Promise<string | undefined> {
    const result = await this.#try(notice);
    if (result instanceof DeliveryFailure) return result.message;
    this.#succeeded();
    return result || undefined;
  }

  async #drain(): Promise<void> {
    const { core, config, stop } = this.#setting;
    while (!stop.aborted && performance.now() >= this.nextTryAt) {
      const queued = this.outbox.notices[0];
      const notice = queued ?? this.#refresh();
      if (!notice) return;
      // The notice, and that it counts as told, are on disk before it leaves, if the disk allows.
      if (queued) core.database.flush();
      const result = await this.#try(notice);
      if (result instanceof DeliveryFailure) {
        if (stop.aborted) return;
        this.#failed(notice, result);
        if (!queued && !result.permanent) this.#refreshAt = 0;
        if (!queued || !(result.permanent || Date.now() - notice.time > config.retry.giveUpAfter)) continue;
        this.#record(`gave up sending "${titleOf(notice)}" to ${this.name}: ${result.message}`, "error");
        this.#source.dropped(notice);
      } else {
        this.#succeeded();
        if (!queued) continue;
        this.#record(
          `sent "${titleOf(notice)}" to ${this.name}${result ? `, but ${result}` : ""}`,
          result ? "warn" : "info",
        );
      }
      this.outbox.shift();
      core.database.flush();
    }
  }

  /** It goes only when the outbox is empty, so it never overtakes a notice or reopens what one has closed. */
  #refresh(): Notice | undefined {
    const { refreshMs } = this.receiver;
    if (refreshMs === undefined || performance.now() < this.#refreshAt) return undefined;
    this.#refreshAt = performance.now() + refreshMs;
    const entries = this.#source.told().map((item): Entry => ({ status: "firing", item }));
    return entries.length > 0 ? newNotice(entries) : undefined;
  }

  #try(notice: Notice): Promise<string | void | DeliveryFailure> {
    const { config, viewUrl, stop } = this.#setting;
    return attempt((signal) => this.receiver.send(notice, viewUrl, signal), config.timeout, stop);
  }

  #succeeded(): void {
    this.failures = 0;
    this.error = undefined;
    this.nextTryAt = 0;
    this.#setting.core.alerts.end(receiverAlertKey(this.name), "resolved");
  }

  #failed(notice: Notice, { message, permanent, retryAfterMs }: DeliveryFailure): void {
    const { core, config } = this.#setting;
    if (message !== this.error && !permanent) core.log.warn(`cannot send to ${this.name}: ${message}; trying again`);
    this.error = message;
    this.failures++;
    this.nextTryAt = performance.now() + retryDelay(config.retry, permanent ? 1 : this.failures, retryAfterMs);
    if (!permanent && this.failures < FAILURES_BEFORE_ALERT) return;
    // Two shaky receivers would otherwise report each other for ever.
    if (notice.entries.every(({ item }) => item.rule === RECEIVER_RULE)) return;
    core.alerts.raise({
      key: receiverAlertKey(this.name),
      rule: RECEIVER_RULE,
      level: "alarm",
      message: `Notices do not reach ${this.name}: ${message}. Mend it, then run \`wakeherd notify test ${this.name}\`.`,
    });
  }

  #record(message: string, level: "info" | "warn" | "error"): void {
    this.#setting.core.events.record({ kind: "notice", message }, level);
  }
}
