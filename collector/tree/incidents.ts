/** Stands for the whole fleet where a domain is named. No domain has an empty name. */
export const FLEET = "";

/** How long the rest get to come back, once most have, before each is judged by itself. */
const SETTLE_MS = 15_000;

export interface Count {
  /** Nodes that should be sending heartbeats. */
  expected: number;
  vanished: number;
}

/** Two of three are two failures. Two of two, or most of a larger group, are more likely one cut. */
function isMost({ expected, vanished }: Count): boolean {
  return 2 * vanished > expected && (vanished >= 3 || (vanished === 2 && expected === 2));
}

/** How many nodes have vanished, by domain. */
export class Census {
  readonly #counts = new Map<string, Count>();
  readonly #total: Count = { expected: 0, vanished: 0 };
  #worst: Count = { expected: 0, vanished: 0 };

  add(domain: string, vanished: boolean): void {
    let count = this.#counts.get(domain);
    if (!count) this.#counts.set(domain, (count = { expected: 0, vanished: 0 }));
    count.expected++;
    this.#total.expected++;
    if (!vanished) return;
    this.#total.vanished++;
    if (++count.vanished > this.#worst.vanished) this.#worst = count;
  }

  of(scope: string): Count {
    return scope === FLEET ? this.#total : (this.#counts.get(scope) ?? { expected: 0, vanished: 0 });
  }

  /** What a node of this domain vanished with, if it was not alone. The loss of one large domain is not the fleet's. */
  lostScope(domain: string): string | undefined {
    const total = this.#total;
    const spread = 4 * (total.vanished - this.#worst.vanished) > total.expected - this.#worst.expected;
    if (spread && isMost(total)) return FLEET;
    return isMost(this.of(domain)) ? domain : undefined;
  }
}

export type IncidentEffect =
  | ({ type: "lostSight"; scope: string } & Count)
  /** `merged` into an incident of the whole fleet, or else over. */
  | { type: "regainedSight"; scope: string; merged: boolean };

/** The domains, or the fleet, of which the collector has lost sight. One cut is one incident until it has settled. */
export class Incidents {
  /** The value is when most of the scope was last seen to be missing. */
  readonly #open: Map<string, number>;
  readonly #emit: (effect: IncidentEffect) => void;

  constructor(open: readonly string[], emit: (effect: IncidentEffect) => void) {
    this.#open = new Map(open.map((scope) => [scope, 0]));
    this.#emit = emit;
  }

  get any(): boolean {
    return this.#open.size > 0;
  }

  covers(domain: string): boolean {
    return this.#open.has(FLEET) || this.#open.has(domain);
  }

  open(scope: string, census: Census, now: number): void {
    if (this.covers(scope)) return;
    const merged = scope === FLEET ? [...this.#open.keys()] : [];
    this.#open.set(scope, now);
    this.#emit({ type: "lostSight", scope, ...census.of(scope) });
    for (const domain of merged) this.#close(domain, true);
  }

  review(census: Census, now: number): void {
    for (const [scope, lostAt] of this.#open) {
      const count = census.of(scope);
      if (isMost(count)) this.#open.set(scope, now);
      else if (count.vanished === 0 || now - lostAt > SETTLE_MS) this.#close(scope, false);
    }
  }

  #close(scope: string, merged: boolean): void {
    this.#open.delete(scope);
    this.#emit({ type: "regainedSight", scope, merged });
  }
}
