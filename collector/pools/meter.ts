import type { Fleet, FleetNode } from "../fleet/fleet.ts";
import { freshNumber } from "../fleet/latest.ts";
import type { PowerSwitch } from "../power/switch.ts";
import type { PoolsSetup } from "./config.ts";
import { dateAt, KEPT_DAYS, type EnergyBook, type Tally } from "./energy-book.ts";

const HOUR_MS = 3_600_000;
/** One reading speaks for at most this long. What lies further back, the collector did not see. */
const LONGEST_READING_MS = 60_000;
const IDLE_SHARE = 0.05;
const IDLE_SMOOTHING = 0.05;

/** A span of time, cut at each local midnight. */
function* byDay(from: number, to: number, timeZone: string): Generator<[day: string, ms: number]> {
  for (let start = from; start < to;) {
    const date = dateAt(start, timeZone);
    const end = Math.min(to, date.add({ days: 1 }).toZonedDateTime(timeZone).epochMilliseconds);
    yield [date.toString(), end - start];
    start = end;
  }
}

/** Books what every node of the fleet draws, in a pool or not. */
export class Meter {
  readonly #fleet: Fleet;
  readonly #power: PowerSwitch;
  readonly #setup: PoolsSetup;
  readonly #book: EnergyBook;
  readonly #poolOf = new Map<string, string>();
  #hasRead = false;

  constructor(fleet: Fleet, power: PowerSwitch, setup: PoolsSetup, book: EnergyBook) {
    this.#fleet = fleet;
    this.#power = power;
    this.#setup = setup;
    this.#book = book;
    for (const [pool, { nodes }] of Object.entries(setup.pools)) for (const node of nodes) this.#poolOf.set(node, pool);
  }

  /** Accounts for the time since the last reading. `inClass` has the nodes that a class needs now. */
  read(now: number, inClass: ReadonlySet<string>): void {
    const book = this.#book;
    const from = Math.max(book.until ?? now, now - KEPT_DAYS * 24 * HOUR_MS);
    const wasSeen = this.#hasRead && now - from <= LONGEST_READING_MS;
    book.until = from;
    for (const [day, ms] of byDay(from, now, this.#setup.timeZone)) {
      for (const node of this.#fleet.all()) {
        const tally = book.tally(day, { node: node.id, name: node.name, pool: this.#poolOf.get(node.name) ?? "" });
        if (wasSeen) this.#add(tally, node, ms, inClass.has(node.name));
        else tally.unknownMs += ms;
      }
      // A long absence is stored day by day, so that it never has to fit in memory.
      book.until += ms;
      if (!wasSeen) book.save();
    }
    for (const node of book.idleWatts.keys()) if (!this.#fleet.get(node)) book.idleWatts.delete(node);
    book.until = now;
    this.#hasRead = true;
  }

  #add(tally: Tally, node: FleetNode, ms: number, inClass: boolean): void {
    const { state } = node;
    // A node that is down may have lost its power, or only its cable, and one that was revoked is `off` unseen.
    const isUnseen = state === "unknown" || state === "down" || (state === "off" && !node.approved);
    if (isUnseen) return void (tally.unknownMs += ms);
    const hours = ms / HOUR_MS;
    const watts = this.#setup.nodes.get(node.name)?.watts;
    const measured = this.#power.measured(node);
    const learnt = this.#book.idleWatts.get(node.id);
    const percent = state === "up" ? freshNumber(node, "cpu.busyPercent") : undefined;
    const share = percent && percent / 100;
    let drawn: number | undefined;
    if (state === "off") {
      tally.offMs += ms;
      drawn = measured?.watts ?? watts?.off;
      const idle = watts?.idle ?? learnt;
      if (idle !== undefined) tally.savedWh += Math.max(0, idle - (drawn ?? 0)) * hours;
    } else {
      tally.onMs += ms;
      drawn = measured?.watts ?? (watts && watts.idle + (watts.busy - watts.idle) * (inClass ? 1 : (share ?? 0)));
      if (measured && share !== undefined && share < IDLE_SHARE) {
        const before = learnt ?? measured.watts;
        this.#book.idleWatts.set(node.id, before + IDLE_SMOOTHING * (measured.watts - before));
      }
    }
    if (drawn === undefined) tally.unratedMs += ms;
    else tally[`${measured?.by ?? "configured"}Wh`] += drawn * hours;
  }
}
