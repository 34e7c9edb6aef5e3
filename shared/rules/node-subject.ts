import type { Sample } from "../series.ts";
import { nodeFacts, type RuleNode } from "./facts.ts";
import { Feed, type Waker } from "./feed.ts";
import type { Groups } from "./groups.ts";
import { partAt } from "./path.ts";
import type { Profile } from "./profile.ts";
import { EVERY_INSTANCE, type Input, type NodeInput, type ProbeInput, type Rule } from "./rule.ts";
import type { Assignment } from "./rule-set.ts";
import type { About, OpenAlert, Subject } from "./subject.ts";
import { ABSENT, type Reading } from "./verdict.ts";

/** Told, besides, of rules that must be judged for all their instances. */
export interface NodeWaker extends Waker {
  wakeProbe(probe: string, profile: Profile): void;
}

/** One node's facts as rules see them. */
export class NodeSubject implements Subject {
  readonly id: string;
  readonly node: RuleNode;
  readonly open = new Map<string, OpenAlert>();
  /** By probe. */
  readonly feeds = new Map<string, Feed>();
  dueAt = Infinity;
  /** No sample goes stale before this time. */
  staleAt = Infinity;
  assignment: Assignment;
  readonly #groups: Groups;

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

  assign(assignment: Assignment): void {
    const { profile } = (this.assignment = assignment);
    for (const [probe, feed] of this.feeds)
      this.feeds.set(probe, new Feed(feed.layout, profile.wiring(feed.layout), feed));
  }

  /** Says whether a layout has changed. */
  take(samples: readonly Sample[], now: number, waker: NodeWaker): boolean {
    let rewired = false;
    for (const sample of samples) {
      const { layout } = sample;
      let feed = this.feeds.get(layout.probe);
      if (feed?.layout !== layout) {
        this.feeds.set(layout.probe, (feed = new Feed(layout, this.profile.wiring(layout), feed)));
        waker.wakeProbe(layout.probe, this.profile);
        rewired = true;
      }
      if (!feed.sample) this.staleAt = Math.min(this.staleAt, now + feed.freshForMs);
      feed.take(sample, now, waker);
    }
    return rewired;
  }

  /** Forgets the samples that are too old at this time. */
  expire(now: number, waker: Waker): void {
    this.staleAt = Infinity;
    for (const feed of this.feeds.values()) {
      if (!feed.sample) continue;
      const staleAt = feed.sampledAt + feed.freshForMs;
      if (now > staleAt) feed.expire(waker);
      else this.staleAt = Math.min(this.staleAt, staleAt);
    }
  }

  /** The instances for which a rule is judged here. */
  instancesOf({ name, param, inputs }: Rule): Iterable<string> {
    if (!param) return [""];
    const instances = new Set<string>();
    for (const input of inputs) {
      if (input.kind !== "probe" || input.instance !== undefined) continue;
      for (const instance of this.#positionsOf(input)?.keys() ?? []) instances.add(instance);
    }
    for (const open of this.open.values()) if (open.loaded.rule.name === name) instances.add(open.instance);
    return instances;
  }

  read(input: Input, instance: string, now: number): Reading {
    if (input.kind === "probe") return this.#readProbe(input, input.instance ?? instance, now);
    return input.kind === "node" ? this.#readNode(input) : this.#groups.valueFor(input, this.node);
  }

  confirmedAt({ inputs }: Rule, now: number): number {
    let latest = -Infinity;
    for (const input of inputs) {
      const feed = input.kind === "probe" ? this.#freshFeed(input, now) : undefined;
      if (feed) latest = Math.max(latest, feed.sampledAt);
    }
    return latest === -Infinity ? now : latest;
  }

  #positionsOf({ probe, signal }: ProbeInput): ReadonlyMap<string, number> | undefined {
    return this.feeds.get(probe)?.wiring.positions.get(signal);
  }

  #freshFeed({ probe }: ProbeInput, now: number): Feed | undefined {
    const feed = this.feeds.get(probe);
    return feed?.sample && now - feed.sampledAt <= feed.freshForMs ? feed : undefined;
  }

  #readProbe(input: ProbeInput, instance: string, now: number): Reading {
    const feed = this.#freshFeed(input, now);
    if (!feed) return this.#lacks(input.probe) ? ABSENT : undefined;
    const positions = feed.wiring.positions.get(input.signal);
    if (instance !== EVERY_INSTANCE) {
      const position = positions?.get(instance);
      if (position !== undefined) return feed.valueAt(position);
    } else if (positions?.size) {
      const values = Array.from(positions.values(), (position) => feed.valueAt(position));
      return values.includes(undefined) ? undefined : values;
    }
    const isBroken = this.node.health.some(({ probe, status }) => probe === input.probe && status === "error");
    return isBroken ? undefined : ABSENT;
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
