import { AttentiveClock } from "../../shared/attentive-clock.ts";
import type { NodeId } from "../../shared/node.ts";
import { COLLECTOR, HEARTBEAT_MS, UPSTREAM_PATIENCE_MS } from "../../shared/wire/protocol.ts";
import type { Succession } from "../../shared/wire/signed.ts";

type Holder = Succession["holders"][number];

/** How an agent learnt of the aggregator that it follows. */
export type Source = "multicast" | "collector" | "aggregator" | "succession";

export interface Beat {
  everyMs: number;
  upstream: boolean;
  busy: boolean;
}

export type RouteEffect =
  /** Answer with `opened` at the first beat, or with `failed`. */
  | { type: "dial"; target: NodeId; addresses: readonly string[] }
  /** Close the link or the attempt to this target, and say nothing more of it. */
  | { type: "hangUp"; target: NodeId; reason: string }
  /** Begin a session on the open link to this target, in place of any other. */
  | { type: "greet"; target: NodeId }
  | { type: "endSession" }
  /** Send an empty message. Beats only answer messages, and there are no frames without a session. */
  | { type: "keepAlive"; target: NodeId }
  /** Serve as aggregator in this epoch, or with 0 stop. */
  | { type: "serve"; epoch: number }
  | { type: "solicit" };

const SOLICIT_WAIT_MS = 400;
const WELCOME_WAIT_MS = 6000;
/** Acknowledgements come every two minutes. Without any, the aggregator is not passing things on. */
const LONGEST_WITHOUT_ORDER_MS = 330_000;
/** Longer than a successor needs to notice the loss and start serving. */
const SUCCESSOR_PATIENCE_MS = 5000;
/** Longer than the collector needs to replace an aggregator, so that its members do not all come direct meanwhile. */
const UNHEARD_LIMIT_MS = 4500;
const SHUN_MS = 60_000;

interface Link extends Omit<Beat, "busy"> {
  target: NodeId;
  beatAt: number;
  /** When it opened, or `upstream` last changed. */
  since: number;
  /** When a beat last said that the collector is busy. */
  busyAt: number;
  /** When a beat last came late. */
  falteredAt: number;
  greetedAt: number;
  /** When the collector last said something in the session, if there is one. */
  orderedAt: number | undefined;
}

const isFaltering = (link: Link, now: number): boolean => now - link.beatAt > link.everyMs + HEARTBEAT_MS;

/** How long the link has been as it is. A busy collector excuses that, though not for ever, since an aggregator may lie. */
const waitedMs = ({ since, busyAt }: Link, now: number): number =>
  now - Math.max(since, Math.min(busyAt, since + LONGEST_WITHOUT_ORDER_MS));

/** Tries at one destination, with exponential backoff and jitter. */
interface Attempts {
  dialing: NodeId | undefined;
  failures: number;
  nextAt: number;
}

/**
 * Decides where an agent sends its frames and whether it serves as aggregator. While the collector can be reached,
 * the collector decides, and an agent without an aggregator talks to it directly. Only when both are lost does the
 * agent walk down the list of successors, which may lead to itself.
 */
export class Route {
  readonly #self: NodeId;
  readonly #random: () => number;
  readonly #patienceMs: number;
  readonly #clock = new AttentiveClock(1.5 * HEARTBEAT_MS);
  readonly #toCollector: Attempts = { dialing: undefined, failures: 0, nextAt: SOLICIT_WAIT_MS };
  readonly #toAggregator: Attempts = { dialing: undefined, failures: 0, nextAt: 0 };
  readonly #effects: RouteEffect[] = [{ type: "solicit" }];
  #link: Link | undefined;
  #holder: Holder | undefined;
  #patientUntil = 0;
  #collectorAway = false;
  #serving = 0;
  succession: Succession | undefined;
  source: Source = "collector";

  constructor(self: NodeId, random: () => number) {
    this.#self = self;
    this.#random = random;
    const { least, most } = UPSTREAM_PATIENCE_MS;
    this.#patienceMs = least + (most - least) * random();
  }

  get epoch(): number {
    return this.#holder?.epoch ?? 0;
  }

  /** As far as the last attempt showed. */
  get collectorInReach(): boolean {
    return !this.#collectorAway;
  }

  /** How soon `tick` is needed, if before the next heartbeat. */
  get wakeInMs(): number | undefined {
    const { now } = this.#clock;
    const waitFor = ({ nextAt }: Attempts): number => (nextAt > now ? nextAt - now : Infinity);
    const soonest = Math.min(waitFor(this.#toCollector), waitFor(this.#toAggregator));
    return soonest < HEARTBEAT_MS ? soonest : undefined;
  }

  tick(monotonicMs: number): RouteEffect[] {
    const now = this.#clock.advance(monotonicMs);
    const link = this.#link;
    if (!link) return this.#reconcile();
    if (now - link.beatAt > 2.5 * link.everyMs + 400) this.#drop("it stopped answering", true);
    else if (link.orderedAt !== undefined) {
      if (link.target !== COLLECTOR && now - link.orderedAt > LONGEST_WITHOUT_ORDER_MS) this.#shun();
    } else if (link.upstream && link.target !== COLLECTOR && waitedMs(link, now) > WELCOME_WAIT_MS) this.#shun();
    else if (link.upstream && now - link.greetedAt > 2 * HEARTBEAT_MS) this.#greet(link);
    else this.#effects.push({ type: "keepAlive", target: link.target });
    return this.#reconcile();
  }

  /** The collector's own word, in a session. It overrules whatever was heard or concluded before. */
  appointed(monotonicMs: number, succession: Succession): RouteEffect[] {
    this.#clock.advance(monotonicMs);
    this.#follow(succession, succession.holders[0], "collector");
    return this.#reconcile();
  }

  /** A signed succession from anywhere else, with the claim that the holder of `epoch` is serving. */
  announced(monotonicMs: number, succession: Succession, epoch: number, source: Source): RouteEffect[] {
    this.#clock.advance(monotonicMs);
    const known = this.succession;
    const holder = succession.holders.find((each) => each.epoch === epoch);
    if (!holder || (known && (known.cell !== succession.cell || known.serial > succession.serial))) return [];
    const newer = !known || succession.serial > known.serial || epoch > this.epoch;
    // A successor that promoted itself may only be cut off, so it draws nobody away from a route that works.
    const vouchedFor = holder === succession.holders[0] || this.#link?.orderedAt === undefined;
    const adrift = !this.#link && !this.#serving && holder.node !== this.#self;
    if ((newer && vouchedFor) || adrift) this.#follow(succession, holder, source);
    if (adrift) this.#toAggregator.nextAt = 0;
    return this.#reconcile();
  }

  opened(monotonicMs: number, target: NodeId, beat: Beat): RouteEffect[] {
    const now = this.#clock.advance(monotonicMs);
    const attempts = this.#attempts(target);
    attempts.dialing = undefined;
    const wanted = target === COLLECTOR ? this.#needsCollector() : beat.upstream || !this.#link;
    if (wanted) {
      if (this.#link) this.#hangUp(this.#link.target, "there is a better route");
      this.#link = {
        ...beat,
        target,
        beatAt: now,
        since: now,
        busyAt: beat.busy ? now : -Infinity,
        falteredAt: -Infinity,
        greetedAt: now,
        orderedAt: undefined,
      };
      this.#collectorAway = !beat.upstream;
      this.#patientUntil = 0;
      if (!beat.upstream) attempts.failures = 0;
      else this.#greet(this.#link);
    } else {
      this.#hangUp(target, "the present route is better");
      this.#backOff(attempts);
    }
    return this.#reconcile();
  }

  /** An attempt failed, or an open link closed. */
  failed(monotonicMs: number, target: NodeId): RouteEffect[] {
    this.#clock.advance(monotonicMs);
    if (this.#link?.target === target) this.#drop("the connection closed", false);
    else {
      this.#attempts(target).dialing = undefined;
      this.#backOff(this.#attempts(target));
      if (target === COLLECTOR) this.#collectorAway = true;
    }
    return this.#reconcile();
  }

  beat(monotonicMs: number, { everyMs, upstream, busy }: Beat): RouteEffect[] {
    const link = this.#link;
    if (!link) return [];
    const now = this.#clock.advance(monotonicMs);
    if (isFaltering(link, now)) link.falteredAt = now;
    link.beatAt = now;
    link.everyMs = everyMs;
    if (busy) link.busyAt = now;
    if (upstream === link.upstream) return [];
    Object.assign(link, { upstream, since: now, orderedAt: undefined });
    this.#collectorAway = !upstream;
    if (upstream) this.#greet(link);
    else this.#effects.push({ type: "endSession" });
    return this.#reconcile();
  }

  /** The collector said something in the session, which proves the whole route. */
  ordered(): void {
    if (!this.#link) return;
    this.#link.orderedAt = this.#clock.now;
    this.#attempts(this.#link.target).failures = 0;
    this.#toCollector.failures = this.#toCollector.nextAt = 0;
  }

  /** The collector has no session for this agent. */
  reset(monotonicMs: number): RouteEffect[] {
    const now = this.#clock.advance(monotonicMs);
    const link = this.#link;
    if (link?.orderedAt === undefined) return [];
    Object.assign(link, { since: now, orderedAt: undefined });
    this.#effects.push({ type: "endSession" });
    if (now - link.greetedAt > HEARTBEAT_MS) this.#greet(link);
    return this.#reconcile();
  }

  /** The collector is alive, and says how long it has been without this node's heartbeats. */
  nudged(monotonicMs: number, unheardMs: number): RouteEffect[] {
    const now = this.#clock.advance(monotonicMs);
    const link = this.#link;
    // After a stall of its own, the silence is no fault of the route.
    const overdue = unheardMs >= UNHEARD_LIMIT_MS && now - this.#clock.stalledAt > UNHEARD_LIMIT_MS;
    if (link?.upstream && overdue && now - Math.max(link.since, link.falteredAt) > UNHEARD_LIMIT_MS) {
      // Only an aggregator that answered all the while can be blamed. Otherwise it may have been the network.
      if (link.target !== COLLECTOR && !isFaltering(link, now)) this.#shun();
      else this.#drop("the collector hears nothing on it", false);
    }
    // A collector that is back calls the aggregator too. If every member came direct, their handshakes would swamp it.
    if (link && !link.upstream) link.since = overdue ? -Infinity : now;
    this.#toCollector.nextAt = Math.min(this.#toCollector.nextAt, now + (this.#serving ? 0 : 1000 * this.#random()));
    return this.#reconcile();
  }

  /** The machine slept or its addresses changed, so no connection can be trusted and no backoff still applies. */
  restart(monotonicMs: number): RouteEffect[] {
    const now = this.#clock.advance(monotonicMs);
    if (this.#link) this.#drop("the network changed", false);
    Object.assign(this.#toAggregator, { failures: 0, nextAt: now });
    Object.assign(this.#toCollector, { failures: 0, nextAt: now + SOLICIT_WAIT_MS });
    this.#collectorAway = false;
    this.#effects.push({ type: "solicit" });
    return this.#reconcile();
  }

  get #isSuccessor(): boolean {
    return this.succession?.holders.some(({ node }) => node === this.#self) ?? false;
  }

  #attempts(target: NodeId): Attempts {
    return target === COLLECTOR ? this.#toCollector : this.#toAggregator;
  }

  #backOff(attempts: Attempts): void {
    const now = this.#clock.now;
    // With a link there is no hurry, and a large fleet's handshakes would greet a collector that has just come back.
    const toCollectorMs = this.#link && !this.#isSuccessor ? UPSTREAM_PATIENCE_MS.least : 500;
    const [firstMs, aloneMs] = attempts === this.#toCollector ? [toCollectorMs, 20_000] : [100, 10_000];
    const longestMs = this.#link ? 120_000 : aloneMs;
    const waiting = attempts === this.#toAggregator && now < this.#patientUntil;
    const waitMs = Math.min(firstMs * 2 ** attempts.failures++, waiting ? 500 : longestMs);
    attempts.nextAt = now + waitMs * (0.5 + this.#random());
  }

  #greet(link: Link): void {
    link.greetedAt = this.#clock.now;
    this.#effects.push({ type: "greet", target: link.target });
  }

  #hangUp(target: NodeId, reason: string): void {
    this.#effects.push({ type: "hangUp", target, reason });
    if (this.#link?.target !== target) return;
    this.#link = undefined;
    this.#effects.push({ type: "endSession" });
  }

  /** Gives up the open link. One that merely closed is worth another try before its far end counts as lost. */
  #drop(reason: string, timedOut: boolean): void {
    const { target, orderedAt, upstream } = this.#link!;
    const now = this.#clock.now;
    this.#hangUp(target, reason);
    const attempts = this.#attempts(target);
    if (timedOut || (upstream && orderedAt === undefined)) this.#backOff(attempts);
    else attempts.nextAt = now + 200 * this.#random();
    if (target === COLLECTOR) return;
    this.#toCollector.nextAt = this.#isSuccessor || timedOut ? now : now + 700 + 1000 * this.#random();
  }

  #shun(): void {
    this.#drop("nothing gets through it to the collector", true);
    this.#toAggregator.nextAt = this.#clock.now + SHUN_MS * (0.5 + this.#random());
    this.#collectorAway = false;
  }

  #follow(succession: Succession, holder: Holder | undefined, source: Source): void {
    const before = this.#holder;
    this.succession = succession;
    this.#holder = holder;
    if (holder?.node === before?.node && holder?.addresses.join() === before?.addresses.join()) return;
    const { dialing } = this.#toAggregator;
    if (dialing !== undefined) this.#hangUp(dialing, "another node is the aggregator now");
    if (before && before.node !== holder?.node && this.#link?.target === before.node) {
      this.#drop("another node is the aggregator now", false);
    }
    Object.assign(this.#toAggregator, { dialing: undefined, failures: 0, nextAt: 0 });
    if (holder?.node === this.#self) this.#toCollector.nextAt = 0;
    this.#patientUntil = this.#clock.now + SUCCESSOR_PATIENCE_MS;
    this.source = source;
  }

  #needsCollector(): boolean {
    const link = this.#link;
    if (!link || link.upstream) return !link;
    return waitedMs(link, this.#clock.now) > (this.#isSuccessor ? UPSTREAM_PATIENCE_MS.least : this.#patienceMs);
  }

  #reconcile(): RouteEffect[] {
    const now = this.#clock.now;
    const lostBoth = !this.#link && this.#collectorAway && this.#toAggregator.failures > 0;
    if (lostBoth && this.succession && this.#holder?.node !== this.#self && now >= this.#patientUntil) {
      const next = this.succession.holders.find(({ epoch }) => epoch > this.epoch);
      if (next) this.#follow(this.succession, next, "succession");
    }

    const holder = this.#holder;
    const serving = holder?.node === this.#self ? holder.epoch : 0;
    if (serving !== this.#serving) this.#effects.push({ type: "serve", epoch: (this.#serving = serving) });
    if (holder && !serving && this.#link?.target !== holder.node) this.#dial(holder.node, holder.addresses);
    if (this.#needsCollector()) this.#dial(COLLECTOR, []);
    else if (this.#link?.upstream && this.#toCollector.dialing !== undefined) {
      // A call that still waits for its turn then costs the collector no handshake.
      this.#hangUp(COLLECTOR, "the present route is better");
      this.#toCollector.dialing = undefined;
    }

    return this.#effects.splice(0);
  }

  #dial(target: NodeId, addresses: readonly string[]): void {
    const attempts = this.#attempts(target);
    if (attempts.dialing !== undefined || this.#clock.now < attempts.nextAt) return;
    attempts.dialing = target;
    this.#effects.push({ type: "dial", target, addresses });
  }
}
