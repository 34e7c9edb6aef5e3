import type { Work } from "../workloads/workload.ts";
import { ROUNDING, type Sight } from "./load.ts";
import type { Member } from "./member.ts";

/** Some units of work, put on the member at `index`. */
export interface Placing {
  index: number;
  work: Work;
  count: number;
}

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = known.get(key);
  if (value === undefined) known.set(key, (value = make()));
  return value;
}

/**
 * The free room on some members, to try work out on. Work takes the first member that it fits on. Each resource is a
 * column of numbers, so that passing over a thousand full nodes takes about a microsecond.
 */
export class Room {
  readonly members: readonly Member[];
  /** 1 for a member that takes no more work. */
  readonly closed: Uint8Array;
  readonly #indexes: Map<string, number>;
  readonly #free = new Map<string, Float64Array>();
  /** By `apart` key, 1 where there is such a unit. */
  readonly #taken = new Map<string, Uint8Array>();
  readonly #allowed = new Map<Sight, Map<ReadonlySet<string> | undefined, Int32Array>>();

  constructor(members: readonly Member[]) {
    this.members = members;
    this.closed = new Uint8Array(members.length);
    this.#indexes = new Map(members.map(({ name }, index) => [name, index]));
    for (const [index, { load }] of members.entries()) {
      for (const { standing } of load?.parts ?? []) {
        for (const { apart } of standing.work) if (apart !== undefined) this.#takenBy(apart)[index] = 1;
      }
    }
  }

  indexOf({ name }: Member): number {
    return this.#indexes.get(name)!;
  }

  /** The members that the work may run on, in order. */
  allowed({ nodes }: Work, sight: Sight): Int32Array {
    const bySet = remembered(this.#allowed, sight, () => new Map<typeof nodes, Int32Array>());
    return remembered(bySet, nodes, () => {
      const names = nodes && nodes.size < this.members.length ? nodes : this.#indexes.keys();
      const found: number[] = [];
      for (const name of names) {
        const index = this.#indexes.get(name);
        if (index !== undefined && sight.survey.nodes.has(name) && (nodes?.has(name) ?? true)) found.push(index);
      }
      return Int32Array.from(found).sort();
    });
  }

  /** Places as many units as fit, adds them to `placings`, and says how many are left. */
  place(work: Work, sight: Sight, placings: Placing[]): number {
    const { requests = {}, apart } = work;
    const keys = Object.keys(requests).filter((key) => requests[key]! > 0);
    const columns = keys.map((key) => this.#column(key));
    const amounts = keys.map((key) => requests[key]! * (1 - ROUNDING));
    const taken = apart === undefined ? undefined : this.#takenBy(apart);
    const allowed = this.allowed(work, sight);
    const { closed } = this;
    let left = work.count ?? 1;
    members: for (let next = 0; left > 0 && next < allowed.length; next++) {
      const index = allowed[next]!;
      for (let key = 0; key < columns.length; key++) if (columns[key]![index]! < amounts[key]!) continue members;
      if (closed[index] || taken?.[index]) continue;
      let count = taken ? 1 : left;
      for (let key = 0; key < columns.length; key++) {
        count = Math.min(count, Math.floor(columns[key]![index]! / amounts[key]!));
      }
      for (let key = 0; key < columns.length; key++) columns[key]![index]! -= count * amounts[key]!;
      if (taken) taken[index] = 1;
      placings.push({ index, work, count });
      left -= count;
    }
    return left;
  }

  takeBack(placings: readonly Placing[]): void {
    for (const { index, work, count } of placings) {
      const { requests, apart } = work;
      for (const key in requests) this.#column(key)[index]! += count * requests[key]! * (1 - ROUNDING);
      if (apart !== undefined) this.#takenBy(apart)[index] = 0;
    }
  }

  #column(key: string): Float64Array {
    return remembered(this.#free, key, () =>
      Float64Array.from(this.members, ({ load }) => (load?.capacity[key] ?? 0) - (load?.requested[key] ?? 0)),
    );
  }

  #takenBy(apart: string): Uint8Array {
    return remembered(this.#taken, apart, () => new Uint8Array(this.members.length));
  }
}
