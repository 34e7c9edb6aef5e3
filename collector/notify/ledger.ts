import type { AlertEnding } from "../../shared/alert.ts";
import type { NodeState } from "../../shared/node.ts";
import { findCovers, isAboutNode, type Nodes } from "./cover.ts";
import { Flaps } from "./flaps.ts";
import type { Entry, Item } from "./notice.ts";

/** The longest extra wait for an alert on a node that is not answering. A silent agent is given a minute to return. */
const VERDICT_WAIT_MS: Partial<Record<NodeState, number>> = {
  suspect: 30_000,
  down: 30_000,
  unknown: 30_000,
  silent: 90_000,
};
/** How soon an alert is offered again after the receiver refused it. */
const AFTER_REFUSAL_MS = 5 * 60_000;
const COVERED_NAMED = 5;

/** What a receiver wants to hear besides new alerts. */
export interface Wishes {
  recoveries: boolean;
  /** It keeps its own list of open alerts, so it must also hear of those that end without a recovery. */
  keepsState: boolean;
  remindMs: number;
}

/** The part of a thread that must survive a restart. */
export interface StoredThread {
  /** As it was when last seen firing, apart from its state. */
  item: Item;
  /** What the receiver believes to be firing. `firedAt` is the latest episode that needs no further notice. */
  told?: { item: Item; firedAt: number; at: number; flapping: boolean };
  ended?: { how: AlertEnding; time: number };
}

/** One alert, as between the collector and one receiver. */
interface Thread extends StoredThread {
  /** When its news began to wait. */
  since?: number;
  /** It was covered or silenced, so it is news only while it is firing. */
  held?: boolean;
  notBefore?: number;
}

export interface World {
  nodes: Nodes;
  silenced(item: Item): boolean;
  acknowledged(item: Item): boolean;
  /** Reminders wait for an empty outbox, and all news for one that is not full. */
  outbox: "empty" | "busy" | "full";
}

function hold(thread: Thread): void {
  thread.held = true;
  thread.since = undefined;
}

/**
 * Decides what to tell one receiver, by comparing the alerts with what it was told. It has no clock, disk or network.
 * `now` is in ms, on a clock that never steps.
 */
export class Ledger {
  readonly #threads = new Map<string, Thread>();
  readonly #changed = new Set<string>();
  readonly #flaps = new Flaps();
  readonly #waitMs: number;
  readonly #wishes: Wishes;

  constructor(waitMs: number, wishes: Wishes, stored: readonly StoredThread[], now: number) {
    this.#waitMs = waitMs;
    this.#wishes = wishes;
    for (const { item, told, ended } of stored) {
      this.#threads.set(item.key, { item, told: told && { ...told, at: Math.min(told.at, now) }, ended, since: now });
    }
  }

  has(key: string): boolean {
    return this.#threads.has(key);
  }

  /** What the receiver believes to be firing. */
  told(): Item[] {
    return [...this.#threads.values()].flatMap((thread) => thread.told?.item ?? []);
  }

  /** Takes in a fired alert that is routed to this receiver. */
  observe(item: Item, now: number): void {
    const thread = this.#threads.get(item.key);
    if (thread?.item.firedAt === item.firedAt && !thread.ended) {
      if (item.level !== thread.item.level) thread.since = now;
      thread.item = item.state === "firing" ? item : { ...thread.item, state: item.state };
      return;
    }
    this.#flaps.fired(item.key, now);
    const told = thread?.told?.flapping ? { ...thread.told, firedAt: item.firedAt } : thread?.told;
    // An episode that is still unsent passes on its place in the queue, or quick repeats would wait for ever.
    const since = (thread?.ended && thread.since) ?? now;
    this.#threads.set(item.key, { item, told, since, held: item.state !== "firing", notBefore: thread?.notBefore });
    if (thread) this.#changed.add(item.key);
  }

  /** `time` is Unix ms. */
  end(key: string, how: AlertEnding, time: number, now: number): void {
    const thread = this.#threads.get(key);
    if (!thread || thread.ended) return;
    thread.ended = { how, time };
    if (thread.told) thread.since = now;
    this.#changed.add(key);
  }

  /** Takes back what a notice that never arrived had told. */
  retract(entries: readonly Entry[], now: number): void {
    for (const { status, item } of entries) {
      const thread = this.#threads.get(item.key);
      if (status !== "firing" || thread?.told?.item.firedAt !== item.firedAt) continue;
      Object.assign(thread, { told: undefined, since: now, notBefore: now + AFTER_REFUSAL_MS });
      this.#changed.add(item.key);
    }
  }

  /** The threads to store, or with `undefined` to delete, since the last call. */
  takeChanges(): [key: string, thread: StoredThread | undefined][] {
    const keys = [...this.#changed];
    this.#changed.clear();
    return keys.map((key) => {
      const { item, told, ended, held } = this.#threads.get(key) ?? {};
      return [key, item && (told || (ended && !held)) ? { item, told, ended } : undefined];
    });
  }

  /** The entries of the notice that is due now, if one is. They count as told from here on. */
  decide(now: number, world: World): Entry[] {
    const { news, endings } = this.#sort(now, world);
    const { roots, covered } = this.#withoutCovered(news, world.nodes);
    if (world.outbox === "full") return [];
    const waiting = [...endings, ...roots.filter((thread) => !this.#awaitsVerdict(thread, now, world.nodes))];
    const age = (thread: Thread): number => now - thread.since!;
    if (!waiting.some((thread) => age(thread) >= this.#waitMs)) {
      return world.outbox === "empty" ? this.#remind(now, world) : [];
    }
    // The youngest stay behind, as their cause may be yet to show.
    const ripe = waiting.filter((thread) => age(thread) >= this.#waitMs / 2);
    return ripe.flatMap((thread) => this.#tell(thread, covered.get(thread.item.key) ?? [], now));
  }

  #sort(now: number, world: World): { news: Thread[]; endings: Thread[] } {
    const news: Thread[] = [];
    const endings: Thread[] = [];
    for (const thread of this.#threads.values()) {
      const { item, told, ended } = thread;
      if (told && ended) {
        if (told.flapping && this.#flaps.isFlapping(item.key, now)) continue;
        if (ended.how === "resolved" ? this.#wishes.recoveries : this.#wishes.keepsState) endings.push(thread);
        else this.#forget(thread);
      } else if (told?.firedAt === item.firedAt && told.item.level === item.level) continue;
      else if (ended && (thread.held || ended.how === "withdrawn")) this.#forget(thread);
      else if (now < (thread.notBefore ?? now)) continue;
      else if ((thread.held && item.state !== "firing") || world.silenced(item)) hold(thread);
      else {
        thread.since ??= now;
        news.push(thread);
      }
    }
    return { news, endings };
  }

  /** Holds what a told cause explains, and sets aside what a cause that is about to be told does. */
  #withoutCovered(news: Thread[], nodes: Nodes): { roots: Thread[]; covered: Map<string, Thread[]> } {
    const roots: Thread[] = [];
    const covered = new Map<string, Thread[]>();
    if (news.length === 0) return { roots, covered };
    const causes = [...this.told(), ...news.filter((thread) => !thread.ended).map((thread) => thread.item)];
    const effects = news.map((thread) => thread.item);
    const covers = findCovers(effects, causes, nodes);
    for (const thread of news) {
      const root = covers.get(thread.item.key);
      if (root === undefined) roots.push(thread);
      else if (this.#threads.get(root)!.told) hold(thread);
      else if (covered.has(root)) covered.get(root)!.push(thread);
      else covered.set(root, [thread]);
    }
    return { roots, covered };
  }

  /** A service often fails just before its node's death is confirmed. */
  #awaitsVerdict({ item, since }: Thread, now: number, nodes: Nodes): boolean {
    const state = nodes.get(item.node)?.state;
    const extraMs = state && VERDICT_WAIT_MS[state];
    return extraMs !== undefined && now - since! < this.#waitMs + extraMs && !isAboutNode(item);
  }

  #tell(thread: Thread, covered: Thread[], now: number): Entry[] {
    const { item, told, ended } = thread;
    const flapping = this.#flaps.isFlapping(item.key, now);
    if (ended && (told || !flapping)) {
      this.#forget(thread);
      return [{ status: told ? ended.how : "brief", item: told?.item ?? item, endedAt: ended.time }];
    }
    thread.told = { item, firedAt: item.firedAt, at: now, flapping };
    this.#changed.add(item.key);
    covered.forEach(hold);
    const first = covered.slice(0, COVERED_NAMED).map((each) => each.item);
    const covers = covered.length > 0 ? { count: covered.length, first } : undefined;
    const entry: Entry = { status: "firing", item, covers, flapping };
    return told && this.#wishes.keepsState ? [{ status: "withdrawn", item: told.item }, entry] : [entry];
  }

  #remind(now: number, world: World): Entry[] {
    const overdue = (afterMs: number): Thread[] => {
      const found: Thread[] = [];
      for (const thread of this.#threads.values()) {
        const { item, told, ended } = thread;
        if (!told || now - told.at < afterMs || ended || told.firedAt !== item.firedAt) continue;
        if (item.state === "firing" && !world.acknowledged(item) && !world.silenced(item)) found.push(thread);
      }
      if (found.length === 0) return found;
      const told = this.told();
      const covers = findCovers(told, told, world.nodes);
      return found.filter((thread) => !covers.has(thread.item.key));
    };
    if (overdue(this.#wishes.remindMs).length === 0) return [];
    // Those that are nearly due go along, so that many open alerts still make few reminders.
    return overdue(this.#wishes.remindMs / 2).map((thread) => {
      thread.told!.at = now;
      this.#changed.add(thread.item.key);
      return { status: "reminder", item: thread.item };
    });
  }

  #forget({ item }: Thread): void {
    this.#threads.delete(item.key);
    this.#changed.add(item.key);
  }
}
