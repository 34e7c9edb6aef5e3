import { messageOf, Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import type { Core } from "../core.ts";
import type { PowerSwitch } from "../power/switch.ts";
import type { Timetable } from "../timetable/timetable.ts";
import type { PoolsSetup } from "./config.ts";
import { allowForStagger, stepsOf, type Step } from "./demand.ts";
import { EnergyBook } from "./energy-book.ts";
import { WORKLOADS_RULE } from "./handover.ts";
import { Handovers, type Workloads } from "./handovers.ts";
import { Meter } from "./meter.ts";
import { HORIZON_MS } from "./planner.ts";
import { Pool, SHORT_RULE, type PoolParts } from "./pool.ts";
import { PoolStore } from "./store.ts";
import { clockOf } from "./wording.ts";

const EVERY_MS = { steps: 60_000, meter: 10_000, save: 300_000 };
const BLIND_RULE = "wakeherd.pool-timetable";
const RULES = [SHORT_RULE, BLIND_RULE, WORKLOADS_RULE];
const LONGEST_TURN_MS = 60_000;

/** Wakes are staggered within a domain, so pools that share one also share a queue. */
function byQueue(pools: readonly Pool[]): Pool[][] {
  let queues: { domains: Set<string>; pools: Pool[] }[] = [];
  for (const pool of pools) {
    const own = [...new Set(pool.members.flatMap(({ node }) => node?.domain ?? []))];
    const shared = queues.filter(({ domains }) => own.some((domain) => domains.has(domain)));
    const domains = new Set([...own, ...shared.flatMap((queue) => [...queue.domains])]);
    queues = queues.filter((queue) => !shared.includes(queue));
    queues.push({ domains, pools: [...shared.flatMap((queue) => queue.pools), pool] });
  }
  return queues.map((queue) => queue.pools);
}

/** All pools and the energy meter. It has no clock of its own: each `turn` brings the time. */
export class Pools {
  readonly parts: PoolParts;
  readonly book: EnergyBook;
  /** Unix ms of the last turn. */
  now = 0;
  readonly #pools: Pool[];
  readonly #meter: Meter;
  readonly #timetableOf: (pool: string) => Timetable | undefined;
  readonly #doneAt = { steps: -Infinity, meter: -Infinity, save: -Infinity };
  #held: string | undefined;

  constructor(
    core: Core,
    setup: PoolsSetup,
    power: PowerSwitch,
    timetableOf: (pool: string) => Timetable | undefined,
    workloads: Workloads = {},
  ) {
    const store = new PoolStore(core.database, setup.pools);
    const handovers = new Handovers({
      ...workloads,
      core,
      setup,
      store,
      poolNodes: (pool, by) => this.chosen(pool)[0]!.nodesFor(by, this.now),
    });
    this.parts = { core, setup, power, store, handovers, clock: clockOf(setup.timeZone) };
    this.book = new EnergyBook(core.database);
    this.#meter = new Meter(core.fleet, power, setup, this.book);
    this.#timetableOf = timetableOf;
    this.#pools = Object.keys(setup.pools).map((name) => new Pool(name, this.parts));
    const keys = this.#pools.flatMap(({ name }) => [`${SHORT_RULE}|${name}`, `${BLIND_RULE}|${name}`]);
    keys.push(...handovers.all.map(({ alertKey }) => alertKey));
    core.alerts.endOthers(RULES, keys, "withdrawn");
    handovers.connect();
  }

  /** The pool of that name, or all. */
  chosen(name: string | undefined): Pool[] {
    const chosen = this.#pools.filter((pool) => name === undefined || pool.name === name);
    if (name === undefined || chosen.length > 0) return chosen;
    throw new Refusal(`no pool is named "${name}"${suggest(name, Object.keys(this.parts.setup.pools))}`);
  }

  timetableChanged(): void {
    this.#doneAt.steps = -Infinity;
  }

  /** What each pool's timetable asks for, as far ahead as a planner at `to` would look. */
  stepsUntil(to: number, failed?: (pool: Pool, error: unknown) => void): Map<Pool, Step[] | undefined> {
    const byPool = new Map<Pool, Step[] | undefined>();
    for (const pool of this.#pools) {
      try {
        const sessions = this.#timetableOf(pool.name)?.between(this.now, to + HORIZON_MS);
        byPool.set(pool, sessions && stepsOf(sessions));
      } catch (error) {
        if (!failed) throw error;
        failed(pool, error);
      }
    }
    for (const queue of byQueue(this.#pools)) {
      const queuers = queue.map((pool) => ({
        settings: pool.settings,
        members: pool.members,
        steps: byPool.get(pool),
      }));
      allowForStagger(queuers, this.parts.setup.power.stagger);
    }
    return byPool;
  }

  /** Switches what is due before it returns. The promise is for the calls to workload managers that it began. */
  turn(now: number): Promise<unknown> {
    const elapsedMs = now - this.now;
    this.now = now;
    for (const pool of this.#pools) pool.look(now, elapsedMs > 0 && elapsedMs <= LONGEST_TURN_MS ? elapsedMs : 0);
    if (this.#isDue("steps")) this.#readTimetables();
    for (const pool of this.#pools) pool.steer(now);
    this.#holdWakes();
    if (this.#isDue("meter")) this.#readMeter();
    if (this.#isDue("save")) this.#save();
    return this.parts.handovers.rounds(now);
  }

  close(): void {
    this.parts.handovers.close();
    this.#readMeter();
    this.#save();
  }

  #isDue(chore: keyof typeof EVERY_MS): boolean {
    // The clock may also have been set back.
    if (Math.abs(this.now - this.#doneAt[chore]) < EVERY_MS[chore]) return false;
    this.#doneAt[chore] = this.now;
    return true;
  }

  /** A timetable that was read can still pass a limit in some week. Its pool then counts it as unknown. */
  #readTimetables(): void {
    const { alerts } = this.parts.core;
    const steps = this.stepsUntil(this.now, ({ name }, error) => {
      const message = `The pool ${name} cannot work out its classes, and switches nothing off: ${messageOf(error)}`;
      alerts.raise({ key: `${BLIND_RULE}|${name}`, rule: BLIND_RULE, level: "alarm", message });
    });
    for (const pool of this.#pools) {
      pool.steps = steps.get(pool);
      if (pool.steps) alerts.end(`${BLIND_RULE}|${pool.name}`, "resolved");
    }
  }

  #holdWakes(): void {
    if (!this.#pools.every(({ isInformed }) => isInformed)) return;
    const wakes = this.#pools.flatMap((pool) => pool.comingWakes());
    const held = wakes.map(({ node, at }) => `${node.id} ${at}`).join();
    if (held !== this.#held) this.parts.power.holdWakes(wakes);
    this.#held = held;
  }

  #readMeter(): void {
    const inClass = this.#pools.flatMap(({ plan }) => plan.verdicts.filter(({ code }) => code === "class"));
    this.#meter.read(this.now, new Set(inClass.map(({ member }) => member.name)));
  }

  #save(): void {
    for (const { name, members } of this.#pools) this.parts.store.saveUse(name, members);
    this.book.save();
  }
}
