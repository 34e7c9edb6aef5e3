import type { Socket } from "node:net";
import { keyOf } from "../../shared/net/lobby.ts";
import { Crowd } from "./crowd.ts";

/**
 * In order of rank: the longest time between two turns while it waits, however busy the collector is. An aggregator's
 * link brings a whole cell back, and a machine that is only joining has no heartbeats to miss.
 */
const LONGEST_GAP_MS = { aggregator: 0, node: 5, stranger: 50 };
export type Rank = keyof typeof LONGEST_GAP_MS;
const RANKS = Object.keys(LONGEST_GAP_MS) as Rank[];

/** How many ranks each turn in a round passes over if a later one waits, so that none is kept out for good. */
const PASSED_OVER = [0, 0, 0, 1, 0, 0, 0, 2];

/** A turn comes sooner when the event loop has had nothing to do for this long, and there is room. */
const REST_MS = 0.5;
/** The second halves of that many may all arrive in one moment. */
export const MOST_UNDERWAY = 16;
/** One TLS record. A client sends no more before it is answered. */
const MOST_EARLY_BYTES = 5 + 16_384;

export interface LoopClock {
  now: number;
  idleTime: number;
}

/**
 * Lets connections begin their TLS handshakes, which take milliseconds each, in the time that other work leaves.
 * Whoever hangs up while waiting costs no handshake.
 */
export class Turnstile {
  readonly #rankOf: (address: string) => Rank;
  readonly #clock: () => LoopClock;
  readonly #crowds: Record<Rank, Crowd> = { aggregator: new Crowd(), node: new Crowd(), stranger: new Crowd() };
  readonly #underway = new Set<string>();
  #lastTurn: LoopClock = { now: -Infinity, idleTime: -Infinity };
  #turnsGiven = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    rankOf: (address: string) => Rank,
    clock = (): LoopClock => ({ now: performance.now(), idleTime: performance.nodeTiming.idleTime }),
  ) {
    this.#rankOf = rankOf;
    this.#clock = clock;
  }

  /** Calls `begin` at the socket's turn, with nothing of it read, unless it closes first. */
  arrive(socket: Socket, begin: () => void): void {
    const [address, key] = [socket.remoteAddress ?? "", keyOf(socket)];
    const enter = (): void => {
      this.#underway.add(key);
      socket.once("close", () => this.#underway.delete(key));
      begin();
    };
    if (!this.#timer && this.#turns("stranger")) return enter();
    wait(socket, address, this.#crowds[this.#rankOf(address)], enter);
    this.#timer ??= setInterval(() => this.#admitNext(), 1).unref();
  }

  /** Its handshake is done. */
  passed(socket: Socket): void {
    this.#underway.delete(keyOf(socket));
  }

  #admitNext(): void {
    const ranks = RANKS.filter((each) => !this.#crowds[each].isEmpty);
    if (!ranks[0]) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    } else if (this.#turns(ranks[0])) {
      const rank = ranks[PASSED_OVER[this.#turnsGiven++ % PASSED_OVER.length]!] ?? ranks[0];
      this.#crowds[rank].draw()();
    }
  }

  #turns(rank: Rank): boolean {
    const [last, time] = [this.#lastTurn, this.#clock()];
    const isFree = time.idleTime - last.idleTime >= REST_MS && this.#underway.size < MOST_UNDERWAY;
    if (!isFree && time.now - last.now < LONGEST_GAP_MS[rank]) return false;
    this.#lastTurn = time;
    return true;
  }
}

/** It reads the socket meanwhile, since a hang-up is seen only behind all that was sent before it. */
function wait(socket: Socket, address: string, crowd: Crowd, enter: () => void): void {
  let early = Buffer.alloc(0);
  const stopWaiting = (): void => {
    crowd.remove(address, proceed);
    socket.off("data", keep).off("end", leave).off("close", leave);
  };
  const keep = (bytes: Buffer): void => {
    early = Buffer.concat([early, bytes]);
    if (early.length > MOST_EARLY_BYTES) leave();
  };
  const leave = (): void => {
    stopWaiting();
    socket.destroy();
  };
  const proceed = (): void => {
    stopWaiting();
    if (socket.destroyed) return;
    socket.pause().unshift(early);
    enter();
  };
  socket.on("data", keep).on("end", leave).on("close", leave);
  socket.on("error", () => {});
  crowd.add(address, proceed);
}
