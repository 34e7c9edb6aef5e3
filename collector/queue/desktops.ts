import { suggest } from "../../shared/suggest.ts";
import type { Core } from "../core.ts";
import type { Session, Timetable } from "../timetable/timetable.ts";
import { typesIn, type WorkerType } from "./config.ts";
import type { Ledger, QueueSetup } from "./ledger.ts";
import type { JobRecord, Seat } from "./records.ts";

/** Admission counts the classes that begin within this time. */
const HORIZON_MS = 2 * 86_400_000;
const MOST_DESKTOPS = 50_000;
const RULE = "wakeherd.desktops";

interface Wanted {
  type: WorkerType;
  seat: Seat;
  end: number;
}

const keyOf = (seat: Seat): string => `${seat.class} ${seat.number}`;

/** Holds one desktop in the queue for each seat of each class that names a worker type. */
export class Desktops {
  /** By class and seat. */
  readonly records = new Map<string, JobRecord>();
  readonly #core: Core;
  readonly #setup: QueueSetup;
  readonly #ledger: Ledger;
  #lastId = 0;

  constructor(core: Core, setup: QueueSetup, ledger: Ledger, stored: JobRecord[]) {
    this.#core = core;
    this.#setup = setup;
    this.#ledger = ledger;
    for (const record of stored) {
      this.records.set(keyOf(record.seat!), record);
      this.#lastId = Math.min(this.#lastId, record.id);
    }
  }

  /** A timetable that cannot be read takes no desktop away. */
  follow(timetableOf: (pool: string) => Timetable | undefined, now: number): void {
    const wanted = new Map<string, Wanted>();
    const unread = new Set<string>();
    const faults = new Set<string>();
    for (const pool of Object.keys(this.#setup.pools)) {
      let sessions: Session[] | undefined;
      try {
        sessions = timetableOf(pool)?.between(now, now + HORIZON_MS);
      } catch {
        // The pool raises the alarm for that.
      }
      if (sessions) this.#seatsOf(pool, sessions, wanted, faults);
      else unread.add(pool);
    }
    for (const [key, record] of this.records) {
      const pool = this.#setup.workers.get(record.type)?.pool;
      if (!wanted.has(key) && !(pool !== undefined && unread.has(pool))) this.#drop(key, now);
    }
    for (const [key, each] of wanted) this.#keep(key, each, now);
    const { alerts } = this.#core;
    if (faults.size === 0) alerts.end(RULE, "resolved");
    else alerts.raise({ key: RULE, rule: RULE, level: "warn", message: [...faults].slice(0, 3).join(" ") });
  }

  endClasses(now: number): void {
    for (const [key, { deadline }] of this.records) if (deadline <= now) this.#drop(key, now);
  }

  #seatsOf(pool: string, sessions: Session[], wanted: Map<string, Wanted>, faults: Set<string>): void {
    const { pools, nodes, workers } = this.#setup;
    const types = typesIn(workers, pool);
    const allSeats = [...pools[pool]!.nodes].reduce((sum, node) => sum + (nodes.get(node)?.seats ?? 1), 0);
    const hosts = [...(this.#ledger.schedulers.get(pool)?.floor.hosts.values() ?? [])];
    const wakeMs = hosts.reduce((longest, host) => Math.max(longest, host.wakeMs), 0);
    const twins = new Map<string, number>();
    for (const { worker, image = "", title, room = "", seats = allSeats, start, end } of sessions) {
      if (worker === undefined) continue;
      const type = types.find(({ name }) => name.toLowerCase() === worker.toLowerCase());
      const cause = type
        ? wanted.size + seats > MOST_DESKTOPS && `two days' classes are over the limit of ${MOST_DESKTOPS} seats`
        : `the pool ${pool} has no worker type "${worker}"${suggest(
            worker,
            types.map(({ name }) => name),
          )}`;
      if (cause) faults.add(`${title || "A class"} gets no desktops: ${cause}.`);
      if (cause || !type) continue;
      // Without its title, end and seats, so that changing those in mid-class takes nobody's desktop.
      const name = JSON.stringify([type.name, start, room, image]);
      twins.set(name, (twins.get(name) ?? 0) + 1);
      // With time for a second try.
      const from = start - wakeMs - 2 * (type.startTime + type.stopTime + type.margin);
      for (let number = 1; number <= seats; number++) {
        const seat = { class: `${name}${twins.get(name)}`, number, title, room, image, start, from };
        wanted.set(keyOf(seat), { type, seat, end });
      }
    }
  }

  #keep(key: string, { type, seat, end }: Wanted, now: number): void {
    const ledger = this.#ledger;
    const known = this.records.get(key);
    if (known) {
      if (known.deadline === end && known.seat!.title === seat.title) return;
      ledger.store.saveJob(Object.assign(known, { deadline: end, seat: { ...known.seat, title: seat.title } }));
      const job = ledger.jobs.get(known.id)?.job;
      if (job) ledger.schedulerOf(job).holdUntil(job, end);
      return;
    }
    const asked = { type: type.name, user: "timetable", command: [], workers: 1, estimateMs: 0, rerun: true, seat };
    const fresh = { state: "waiting" as const, runs: 0, failedStarts: 0, nodes: [], workerIds: [] };
    const live = ledger.liveJob({ id: --this.#lastId, ...asked, submitted: now, deadline: end, ...fresh }, type);
    this.records.set(key, live.record);
    ledger.jobs.set(live.record.id, live);
    ledger.store.saveJob(live.record);
    ledger.schedulerOf(live.job).add(live.job);
  }

  #drop(key: string, now: number): void {
    const { id } = this.records.get(key)!;
    const live = this.#ledger.jobs.get(id);
    if (live) this.#ledger.end(live, "cancelled", now);
    this.#ledger.store.deleteJob(id);
    this.records.delete(key);
  }
}
