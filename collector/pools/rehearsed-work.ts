import { isDeepStrictEqual } from "node:util";
import type { SimulatedManager } from "../workloads/simulated.ts";
import type { PoolNode } from "../workloads/workload.ts";
import { loadOf, waitingIn, type Sight, type Waiting } from "./load.ts";
import type { Member } from "./member.ts";
import { DRAIN_AGAIN_MS, nextMove, UNNEEDED, wishFor } from "./moves.ts";
import type { Verdict } from "./planner.ts";
import { poolNodeOf, stateOf } from "./pool-node.ts";

/** As often as a running pool takes a turn. */
const LOOK_MS = 1000;

type Machine = Member & { readyAt: number };

interface Seat {
  manager: SimulatedManager;
  nodes: readonly PoolNode[];
  dueAt: number;
  drainedAt: Map<string, number>;
}

/** The simulated managers of one pool, told what a running pool would tell them. */
export class RehearsedWork {
  readonly #pool: string;
  readonly #machines: readonly Machine[];
  readonly #seats: Seat[];
  #lookAt = Infinity;

  constructor(pool: string, managers: readonly SimulatedManager[], machines: readonly Machine[]) {
    this.#pool = pool;
    this.#machines = machines;
    this.#seats = managers.map((manager) => ({ manager, nodes: [], dueAt: -Infinity, drainedAt: new Map() }));
  }

  /** Brings the managers to `now`, gives each machine its load, and says what waits. */
  look(now: number): Waiting[] {
    const sights: Sight[] = [];
    for (const seat of this.#seats) {
      this.#advance(seat, now);
      sights.push({ by: seat, survey: seat.manager.survey() });
      // The next manager must not be offered the room that this one has just taken.
      for (const machine of this.#machines) {
        const later = machine.load?.parts.filter(({ sight }) => !sights.some(({ by }) => by === sight.by)) ?? [];
        machine.load = loadOf(machine.name, machine.size, [...sights, ...later.map(({ sight }) => sight)]);
      }
    }
    this.#lookAt = Infinity;
    return waitingIn(this.#pool, sights);
  }

  /** Cordons, drains or uncordons a node as its verdict asks, and says whether it is free of work. */
  tell(verdict: Verdict, now: number): boolean {
    const { name, load } = verdict.member;
    const wish = wishFor(verdict, undefined);
    for (const { sight, standing } of load?.parts ?? []) {
      const seat = sight.by as Seat;
      const drainedAt = seat.drainedAt.get(name);
      const move = nextMove(standing, wish, true, drainedAt === undefined ? undefined : now - drainedAt);
      if (wish === UNNEEDED && standing.work.some(({ requests }) => requests)) this.#lookBy(now + DRAIN_AGAIN_MS);
      if (!move) continue;
      seat.manager[move](name);
      if (move === "drain") seat.drainedAt.set(name, now);
      else seat.drainedAt.delete(name);
      seat.dueAt = now;
    }
    return !load || load.work === "none";
  }

  /** Lets the managers see what the pool did at `now`, and gives the time of its next look. */
  settle(now: number): number {
    for (const seat of this.#seats) this.#lookBy(this.#advance(seat, now) ? now : seat.dueAt);
    for (const { power, readyAt } of this.#machines) if (power === "waking") this.#lookBy(readyAt);
    return Math.max(this.#lookAt, now + LOOK_MS);
  }

  /** The share of each node's cores that is in use. */
  use(): (machine: Member) => number {
    const maps = this.#seats.map(({ manager }) => manager.coresInUse());
    return ({ name, size }) => Math.min(1, maps.reduce((sum, cores) => sum + (cores.get(name) ?? 0), 0) / size.cpu!);
  }

  /** Runs all that is due before `end`. */
  runUntil(end: number): void {
    for (const seat of this.#seats) while (seat.dueAt < end) this.#call(seat, seat.dueAt);
  }

  #lookBy(time: number): void {
    this.#lookAt = Math.min(this.#lookAt, time);
  }

  /** Says whether there was cause to. */
  #advance(seat: Seat, now: number): boolean {
    const isShared = this.#seats.length > 1;
    const hasChanged = this.#machines.some((machine, index) => {
      const node = seat.nodes[index];
      if (node?.state !== stateOf(machine)) return true;
      return isShared && !isDeepStrictEqual(node.others, poolNodeOf(machine, machine.readyAt, seat).others);
    });
    if (hasChanged) seat.nodes = this.#machines.map((machine) => poolNodeOf(machine, machine.readyAt, seat));
    else if (seat.dueAt > now) return false;
    this.#call(seat, now);
    return true;
  }

  #call(seat: Seat, now: number): void {
    seat.dueAt = Math.max(seat.manager.advance(now, seat.nodes), now + 1);
  }
}
