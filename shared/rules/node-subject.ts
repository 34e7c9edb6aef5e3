import { freshForMs, type Sample } from "../series.ts";
import { nodeFacts, type RuleNode } from "./facts.ts";
import { Feed, type Waker } from "./feed.ts";
import type { Groups } from "./groups.ts";
import { partAt } from "./path.ts";
import type { Profile } from "./profile.ts";
import { EVERY_INSTANCE, type Input, type NodeInput, type ProbeInput, type Rule } from "./rule.ts";
import type { Assignment } from "./rule-set.ts";
import type { About, OpenAlert, Subject } from "./subject.ts";
import { ABSENT, type Reading } from "./verdict.ts";
import type { Tap } from "./wiring.ts";

const RENEW_WITHIN_MS = 1500;
const ONLY_INSTANCE = [""];

/** Told, besides, of rules that must be judged for all their instances. */
export interface NodeWaker extends Waker {
  wakeProbe(probe: string, profile: Profile): void;
}

/** Where a probe's feed is, or would be added. A closure in its caller would cost an allocation for every sample. */
function placeOf(probe: string, feeds: readonly Feed[]): number {
  let index = 0;
  while (index < feeds.length && feeds[index]!.layout.probe !== probe) index++;
  return index;
}

function valuesAt(feed: Feed, taps: Iterable<Tap>): Reading {
  const values = Array.from(taps, (tap) => feed.valueAt(tap));
  return values.includes(undefined) ? undefined : values;
}

/** One node's facts as rules see them. */
export class NodeSubject implements Subject {
  readonly id: string;
  readonly node: RuleNode;
  readonly open = new Map<string, OpenAlert>();
  dueAt = Infinity;
  waiting = 0;
  /** No sample goes stale before this time. */
  staleAt = Infinity;
  assignment: Assignment;
  readonly #groups: Groups;
  /** One for each probe. */
  #feeds: Feed[] = [];
  #wiredFor: Profile | undefined;

  constructor(node: RuleNode, assignment: Assignment, groups: Groups) {
    this.id = String(node.id);
    this.node = node;
    this.assignment = assignment;
    this.#groups = groups;
  }

  get profile(): Profile {
    return this.assignment.profile;
  }

  about(): About {
    const { id, name, domain, labels, offer } = this.node;
    return { name, domain, labels, offer, address: { node: id } };
  }

  /** They follow a new assignment when they are next needed, so that a reload need not rebuild a whole fleet's at once. */
  get feeds(): Feed[] {
    const { profile } = this.assignment;
    return profile === this.#wiredFor ? this.#feeds : this.#rewire(profile);
  }

  #rewire(profile: Profile): Feed[] {
    this.#wiredFor = profile;
    this.#feeds = this.#feeds.map((feed) => new Feed(feed.layout, profile.wiring(feed.layout), feed));
    Feed.pack(this.#feeds);
    return this.#feeds;
  }

  feedOf(probe: string): Feed | undefined {
    const { feeds } = this;
    return feeds[placeOf(probe, feeds)];
  }

  /** Says whether a layout has changed. */
  take(samples: readonly Sample[], now: number, waker: NodeWaker): boolean {
    const { feeds } = this;
    let rewired = false;
    // Frames list their probes in much the same order each time, so the search goes on from the last find.
    let index = -1;
    for (const sample of samples) {
      const { layout } = sample;
      if (++index >= feeds.length || feeds[index]!.layout !== layout) {
        index = placeOf(layout.probe, feeds);
        if (feeds[index]?.layout !== layout) {
          const before = feeds[index];
          feeds[index] = new Feed(layout, this.profile.wiring(layout), before);
          // An instance that has gone may have an alert that still waits for its verdict.
          before?.expire(waker);
          waker.wakeProbe(layout.probe, this.profile);
          rewired = true;
        }
      }
      const feed = feeds[index]!;
      if (!feed.sample) this.staleAt = Math.min(this.staleAt, now + freshForMs(layout));
      feed.take(sample, now, waker);
    }
    if (rewired) Feed.pack(feeds);
    // Here the feeds are in the processor's cache, which they are not when a tick finds this time passed.
    if (this.staleAt - now < RENEW_WITHIN_MS) this.expire(now, waker);
    return rewired;
  }

  /** Forgets the samples that are too old at this time. */
  expire(now: number, waker: Waker): void {
    this.staleAt = Infinity;
    for (const feed of this.feeds) {
      if (!feed.sample) continue;
      if (now > feed.staleAt) feed.expire(waker);
      else this.staleAt = Math.min(this.staleAt, feed.staleAt);
    }
  }

  /** The instances for which a rule is judged here, after those that are `known`. */
  instancesOf({ name, param, inputs }: Rule, known: readonly string[] = []): readonly string[] {
    if (!param) return ONLY_INSTANCE;
    const instances = new Set(known);
    for (const input of inputs) {
      if (input.kind !== "probe" || input.instance !== undefined) continue;
      for (const instance of this.#tapsOf(input)?.keys() ?? []) instances.add(instance);
    }
    for (const open of this.open.values()) if (open.loaded.rule.name === name) instances.add(open.instance);
    return [...instances];
  }

  read(input: Input, instance: string, now: number): Reading {
    if (input.kind === "probe") return this.#readProbe(input, input.instance ?? instance, now);
    return input.kind === "node" ? this.#readNode(input) : this.#groups.valueFor(input, this.node);
  }

  /** Whether it has the service, mount or other instance that an input names. */
  has(input: ProbeInput, instance: string): boolean {
    return this.#offers(input.probe, instance) || (this.#tapsOf(input)?.has(instance) ?? false);
  }

  confirmedAt({ inputs }: Rule, now: number): number {
    let latest = -Infinity;
    for (const input of inputs) {
      const feed = input.kind === "probe" ? this.#freshFeed(input, now) : undefined;
      if (feed) latest = Math.max(latest, feed.sampledAt);
    }
    return latest === -Infinity ? now : latest;
  }

  #tapsOf({ probe, signal }: ProbeInput): ReadonlyMap<string, Tap> | undefined {
    return this.feedOf(probe)?.wiring.bySignal.get(signal);
  }

  #freshFeed({ probe }: ProbeInput, now: number): Feed | undefined {
    const feed = this.feedOf(probe);
    return feed?.sample && now <= feed.staleAt ? feed : undefined;
  }

  #readProbe(input: ProbeInput, instance: string, now: number): Reading {
    const feed = this.#freshFeed(input, now);
    if (!feed) return this.#lacks(input.probe) && !this.#offers(input.probe, instance) ? ABSENT : undefined;
    const taps = feed.wiring.bySignal.get(input.signal);
    if (instance !== EVERY_INSTANCE) {
      const tap = taps?.get(instance);
      if (tap) return feed.valueAt(tap);
    } else if (taps?.size) return valuesAt(feed, taps.values());
    return this.#withoutReading(input, instance);
  }

  #withoutReading(input: ProbeInput, instance: string): Reading {
    const isBroken = this.node.health.some(({ probe, status }) => probe === input.probe && status === "error");
    return isBroken || this.#offers(input.probe, instance) ? undefined : ABSENT;
  }

  /** Its config names it, though its first result may be still to come. */
  #offers(probe: string, instance: string): boolean {
    const { services, checks } = this.node.offer;
    const named = probe === "services" ? services : probe === "checks" ? checks : [];
    return named.some(({ name }) => name === instance || instance === EVERY_INSTANCE);
  }

  /** A live agent reports the health of each probe that it runs. */
  #lacks(probe: string): boolean {
    const { state, health } = this.node;
    return state === "up" && health.length > 0 && !health.some((each) => each.probe === probe);
  }

  #readNode({ fact, path, seesUnknown }: NodeInput): Reading {
    if (fact === "node.state" && this.node.state === "unknown" && !seesUnknown) return undefined;
    const value = nodeFacts.get(fact)!.read(this.node);
    return path === undefined || value === undefined ? value : (partAt(value, path) ?? ABSENT);
  }
}
