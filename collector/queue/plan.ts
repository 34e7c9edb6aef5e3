import { coresOn, finishOf, isLeaving, isReused, type Host, type Job, type Worker } from "./model.ts";
import { offerOf, piecesOf, take, type Offer, type Piece } from "./offer.ts";

/** Nodes are ranked anew after this long, which is the most by which a choice between two can be wrong. */
const RANKED_FOR_MS = 1000;

export interface Booking {
  job: Job;
  /** None if the nodes have no room for it. */
  on: Worker[];
  finish: number;
}

/** Bookings that are not yet part of the plan. The last is that of the job that was asked about. */
export interface Draft {
  bookings: Booking[];
  pieces: Map<Host, Piece[]>;
  desktops: number;
}

/** The best comes last. A booking only ever makes a node's offers worse, so each `rank` is checked when it is on top. */
interface Ranking {
  at: number;
  entries: { host: Host; order: number; rank: number }[];
}

const effortOf = ({ length }: readonly unknown[]): number => 1 + (length >> 3);
const emptyDraft = (): Draft => ({ bookings: [], pieces: new Map(), desktops: 0 });
const worseFirst = (a: Ranking["entries"][0], b: typeof a): number => b.rank - a.rank || b.order - a.order;

/** Books one job after another on the workers that can have it soonest. It changes no job, worker or node. */
export class Plan {
  /** The measure of its cost: offers that it has weighed, where those of a large node count several times. */
  effort = 0;
  readonly #pieces = new Map<Host, Piece[]>();
  readonly #rankings = new Map<string, Ranking>();
  /** By kind: where workers stand that were made for one job alone. */
  readonly #own = new Map<string, Host[]>();
  /** Desktops that have no booking yet, the earliest first. */
  #desktops: readonly Job[];

  constructor(hosts: Iterable<Host>, desktops: readonly Job[]) {
    this.#desktops = desktops;
    for (const host of hosts) {
      this.effort += effortOf(host.workers);
      this.#pieces.set(host, piecesOf(host));
      for (const worker of host.workers) {
        if (!worker.kind.startsWith("#") || worker.state === "planned" || isLeaving(worker)) continue;
        if (!this.#own.get(worker.kind)?.push(host)) this.#own.set(worker.kind, [host]);
      }
    }
  }

  get nextDesktopAt(): number {
    return this.#desktops[0]?.from ?? Infinity;
  }

  hasBegun(job: Job): boolean {
    return this.#own.has(job.kind);
  }

  nodesChanged(): void {
    this.#rankings.clear();
  }

  /** A job goes ahead of a class only if it is out of the way before the class's desktops are made. */
  draft(job: Job, now: number): Draft {
    for (const draft = emptyDraft(); ;) {
      const pieces = new Map(draft.pieces);
      const booking = this.#book(job, pieces, now);
      const next = this.#desktops[draft.desktops]?.from;
      if (next === undefined || booking.on.length === 0 || booking.finish <= next) {
        return { bookings: [...draft.bookings, booking], pieces, desktops: draft.desktops };
      }
      this.draftDesktops(next, now, draft);
    }
  }

  /** Those that are to be begun by `until`. */
  draftDesktops(until: number, now: number, draft = emptyDraft()): Draft {
    for (let job; (job = this.#desktops[draft.desktops]) && job.from! <= until; draft.desktops++) {
      draft.bookings.push(this.#book(job, draft.pieces, Math.max(now, job.from!)));
    }
    return draft;
  }

  commit({ pieces, desktops, bookings }: Draft): Booking[] {
    for (const [host, left] of pieces) this.#pieces.set(host, left);
    if (desktops > 0) this.#desktops = this.#desktops.slice(desktops);
    return bookings;
  }

  /** One more worker of the job's kind, in room that no booking needs. */
  spare(job: Job, now: number): Worker | undefined {
    const unused = (host: Host): Piece[] =>
      this.#pieces.get(host)!.filter(({ worker, after }) => !worker && after.length === 0);
    const host = this.#best(job, this.#ranking(`${job.type.name} spare`, job, now, unused), unused);
    const offer = host && offerOf(job, host, unused(host), now);
    if (!offer || offer.at >= this.nextDesktopAt) return undefined;
    const [worker, rest] = take(job, host, this.#pieces.get(host)!, offer);
    this.#pieces.set(host, [...rest, { cores: coresOn(host, job.type), at: offer.at, worker, after: [] }]);
    return Object.assign(worker, { spareFor: job });
  }

  /** Changes `changed` only if there is room. */
  #book(job: Job, changed: Draft["pieces"], now: number): Booking {
    const taken: Draft["pieces"] = new Map();
    const piecesAt = (host: Host): Piece[] => taken.get(host) ?? changed.get(host) ?? this.#pieces.get(host)!;
    const key = isReused(job) ? job.kind : `${job.type.name} ${job.from}`;
    const shared = this.#ranking(key, job, now, (host) => this.#pieces.get(host)!);
    let ranking = shared;
    const own = [...(this.#own.get(job.kind) ?? [])];
    const on: Worker[] = [];
    let start = now;
    while (on.length < job.workers) {
      // What is learnt from a draft must not outlast it.
      if (ranking === shared && taken.size + changed.size > 0) ranking = { ...shared, entries: [...shared.entries] };
      const mine = own.pop();
      const host = mine ?? this.#best(job, ranking, piecesAt);
      const offer = host && offerOf(job, host, piecesAt(host), now);
      if (mine && !offer?.warm) continue;
      if (!offer || offer.at >= (job.from === undefined ? Infinity : job.deadline))
        return { job, on: [], finish: Infinity };
      const [worker, rest] = take(job, host, piecesAt(host), offer);
      taken.set(host, rest);
      on.push(worker);
      start = Math.max(start, offer.at);
    }
    const at = finishOf(job, start);
    for (const worker of on)
      taken
        .get(worker.host)!
        .push({ cores: Math.min(worker.host.room, coresOn(worker.host, worker.type)), at, worker, after: [] });
    for (const [host, pieces] of taken) changed.set(host, pieces);
    return { job, on, finish: at };
  }

  #weigh(job: Job, host: Host, pieces: readonly Piece[], now: number): Offer {
    this.effort += effortOf(pieces);
    return offerOf(job, host, pieces, now);
  }

  #ranking(key: string, job: Job, now: number, piecesAt: (host: Host) => Piece[]): Ranking {
    const known = this.#rankings.get(key);
    if (known && Math.abs(now - known.at) < RANKED_FOR_MS) return known;
    const entries: Ranking["entries"] = [];
    for (const host of this.#pieces.keys()) {
      const { rank } = this.#weigh(job, host, piecesAt(host), now);
      if (rank < Infinity) entries.push({ host, order: entries.length, rank });
    }
    const ranking = { at: now, entries: entries.sort(worseFirst) };
    this.#rankings.set(key, ranking);
    return ranking;
  }

  #best(job: Job, { at, entries }: Ranking, piecesAt: (host: Host) => Piece[]): Host | undefined {
    for (let top; (top = entries.at(-1));) {
      const { rank } = this.#weigh(job, top.host, piecesAt(top.host), at);
      if (rank <= top.rank) return top.host;
      entries.pop();
      if (rank === Infinity) continue;
      const entry = { host: top.host, order: top.order, rank };
      let low = 0;
      for (let high = entries.length; low < high;) {
        const middle = (low + high) >> 1;
        if (worseFirst(entries[middle]!, entry) < 0) low = middle + 1;
        else high = middle;
      }
      entries.splice(low, 0, entry);
    }
    return undefined;
  }
}
