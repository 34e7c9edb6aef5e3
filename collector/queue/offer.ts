import { CORE_DUST, coresOn, isLeaving, newWorker, opensAt, type Host, type Job, type Worker } from "./model.ts";

/** A part of a node as it will be once all that is booked has run. */
export interface Piece {
  readonly cores: number;
  /** When its last job ends. */
  readonly at: number;
  readonly worker: Worker | undefined;
  /** Without a worker: those that have to go before it is free. */
  readonly after: readonly Worker[];
}

/** The soonest way in which a node can give a job one worker. */
export interface Offer {
  at: number;
  /** The time, with a fraction that settles a tie: a warm worker, then free room, then another worker's room. */
  rank: number;
  takes: readonly Piece[];
  warm: Worker | undefined;
}

const NO_OFFER: Offer = { at: Infinity, rank: Infinity, takes: [], warm: undefined };

/** A node as it is now, with nothing booked. */
export function piecesOf(host: Host): Piece[] {
  const pieces: Piece[] = [];
  let free = host.room;
  for (const worker of host.workers) {
    if (worker.state === "planned") continue;
    // Another manager may have taken room from under it.
    const cores = Math.max(0, Math.min(free, coresOn(host, worker.type)));
    free -= cores;
    const at = worker.state === "idle" ? 0 : worker.until;
    pieces.push(
      isLeaving(worker) ? { cores, at, worker: undefined, after: [worker] } : { cores, at, worker, after: [] },
    );
  }
  if (free > CORE_DUST) pieces.push({ cores: free, at: 0, worker: undefined, after: [] });
  return pieces;
}

function newRoom({ type }: Job, host: Host, pieces: readonly Piece[], floor: number, now: number): Offer {
  const clearAt = ({ at, worker }: Piece): number =>
    Math.max(floor, Math.max(now, at) + (worker && worker.state !== "gone" ? worker.type.stopTime + 0.5 : 0));
  const takes: Piece[] = [];
  const needed = coresOn(host, type);
  let cores = 0;
  for (const piece of pieces.toSorted((a, b) => clearAt(a) - clearAt(b))) {
    takes.push(piece);
    cores += piece.cores;
    if (cores < needed - CORE_DUST) continue;
    const rank = clearAt(piece) + type.startTime + 0.25;
    return { at: Math.floor(rank), rank, takes, warm: undefined };
  }
  return NO_OFFER;
}

export function offerOf(job: Job, host: Host, pieces: readonly Piece[], now: number): Offer {
  if (!host.types.includes(job.type.name)) return NO_OFFER;
  const open = opensAt(host, now);
  let warm: Piece | undefined;
  let soonest = Infinity;
  for (const piece of pieces) {
    const { worker, at } = piece;
    soonest = Math.min(soonest, at);
    if (worker?.kind === job.kind && !isLeaving(worker) && at < (warm?.at ?? Infinity)) warm = piece;
  }
  const at = Math.max(open, warm?.at ?? Infinity);
  const reuse = warm ? { at, rank: at, takes: [warm], warm: warm.worker } : NO_OFFER;
  if (at <= Math.max(open, soonest) + job.type.startTime) return reuse;
  const made = newRoom(job, host, pieces, Math.max(open, host.pausedUntil), now);
  return reuse.rank <= made.rank ? reuse : made;
}

/** Gives the worker, and what else is left of the node. */
export function take(job: Job, host: Host, pieces: readonly Piece[], offer: Offer): [Worker, Piece[]] {
  const { takes, warm } = offer;
  const rest = pieces.filter((piece) => !takes.includes(piece));
  if (warm) return [warm, rest];
  const before = ({ worker, after }: Piece): readonly Worker[] => (worker ? [worker] : after);
  const cores = takes.reduce((sum, piece) => sum + piece.cores, -coresOn(host, job.type));
  if (cores > CORE_DUST) {
    const last = takes.at(-1)!;
    const at = last.worker ? offer.at - job.type.startTime : last.at;
    rest.push({ cores, at, worker: undefined, after: before(last) });
  }
  return [newWorker(job, host, takes.flatMap(before)), rest];
}
