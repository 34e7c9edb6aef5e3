import { PROBE_MS, type Answer } from "../../shared/net/reach.ts";
import { NodeMap } from "../../shared/node-map.ts";
import type { NodeId, NodeState } from "../../shared/node.ts";
import { COLLECTOR, HEARTBEAT_MS, type Goodbye } from "../../shared/wire/protocol.ts";
import { Census, FLEET, Incidents, type IncidentEffect } from "./incidents.ts";
import { LATE_MS, REGROUP_MS, UNPINGED_REGROUP_MS, Watch, type Governed, type Inquiry } from "./watch.ts";

export const TICK_MS = 100;
/** After a start, agents get this long to come back before any is judged. */
const START_GRACE_MS = 15_000;
/** Long enough for the members of a failed aggregator to answer a ping, and so show that the domain is still there. */
const MASS_LOSS_MS = 5000;
const INQUIRY_MS = PROBE_MS + 1500;
/** Each inquiry holds a few sockets. */
const MOST_INQUIRIES = 128;
const SETTLED_INQUIRY_MS = 60_000;
const TRIAL_PINGS = 4;
const PINGS_PER_TICK = 300;

export type LivenessEffect =
  | IncidentEffect
  /** `covered` says that an open incident speaks for the node. */
  | { type: "state"; node: NodeId; state: NodeState; reason: string; covered: boolean }
  /** Answer with `answered` if its agent replies. `unheardMs` tells the agent whether to look for another route. */
  | { type: "ping"; node: NodeId; unheardMs: number }
  /** Probe the node, ask the witness to do so too, and answer each with `probed`. */
  | { type: "inquire"; node: NodeId; round: number; witness: NodeId | undefined };

const GOODBYE_REASONS = { stop: "its agent was stopped", reboot: "it is rebooting", poweroff: "it is shutting down" };

/**
 * Decides each node's state. Silence alone makes a node suspect and no more: `down` takes two failed probes from
 * different places, made while the node's path was otherwise sound and most nodes around it were still in sight.
 */
export class Liveness {
  readonly #watches = new NodeMap<Watch>();
  readonly #domains = new Map<string, Set<Watch>>();
  readonly #inquiring = new Set<Watch>();
  readonly #incidents: Incidents;
  readonly #emit: (effect: LivenessEffect) => void;
  #census: Census | undefined;
  /** How many nodes are being pinged, in the last tick and in this one. */
  #missing = { before: 0, now: 0 };
  #pingsLeft = 0;
  /** Until `calmUntil` no other node can be late, so ticks need not look at the whole fleet. */
  readonly #troubled = new Set<Watch>();
  #calmUntil = 0;
  #round = 0;
  #now = 0;

  constructor(openIncidents: readonly string[], emit: (effect: LivenessEffect) => void) {
    this.#incidents = new Incidents(openIncidents, emit);
    this.#emit = emit;
  }

  watch(node: NodeId): Watch | undefined {
    return this.#watches.get(node);
  }

  /** Adds a node in `state`, or moves a known one to another domain. */
  enlist(node: NodeId, domain: string, state: NodeState): void {
    const watch = this.#watches.get(node) ?? new Watch(node, domain, state, this.#now);
    this.#domains.get(watch.domain)?.delete(watch);
    watch.domain = domain;
    this.#troubled.add(watch);
    this.#watches.set(node, watch);
    this.#domains.set(domain, (this.#domains.get(domain) ?? new Set<Watch>()).add(watch));
  }

  remove(node: NodeId): void {
    const watch = this.#watches.get(node);
    if (!watch) return;
    this.#endInquiry(watch);
    this.#domains.get(watch.domain)?.delete(watch);
    this.#troubled.delete(watch);
    this.#watches.delete(node);
  }

  heard(node: NodeId, via: NodeId): void {
    const watch = this.#watches.get(node);
    if (!watch) return;
    watch.heardAt = this.#now;
    watch.via = via;
    if (watch.state === "up" ? !watch.unlinked : watch.state === "stopping" && watch.governed) return;
    watch.governed = false;
    this.#endInquiry(watch);
    Object.assign(watch, {
      unlinked: false,
      leaving: undefined,
      inquireAt: 0,
      pingAt: 0,
      unwitnessed: 0,
      trialPings: 0,
      answeringUntil: 0,
    });
    watch.upSince = this.#now;
    this.#set(watch, "up", "");
  }

  unlinked(node: NodeId): void {
    const watch = this.#watches.get(node);
    if (!watch) return;
    Object.assign(watch, { unlinked: true, brokeAt: this.#now });
    this.#troubled.add(watch);
    if (watch.relays) this.#inquire(watch);
  }

  goodbye(node: NodeId, leaving: Goodbye): void {
    const watch = this.#watches.get(node);
    if (!watch || watch.governed) return;
    Object.assign(watch, { leaving, heardAt: this.#now, brokeAt: this.#now, inquireAt: this.#now + LATE_MS });
    this.#set(watch, "stopping", GOODBYE_REASONS[leaving]);
  }

  govern(node: NodeId, state: Governed | undefined, reason: string): void {
    const watch = this.#watches.get(node);
    if (!watch || (!state && watch.expected)) return;
    this.#endInquiry(watch);
    Object.assign(watch, { governed: state !== undefined, leaving: undefined, heardAt: this.#now, inquireAt: 0 });
    this.#set(watch, state ?? "suspect", reason);
  }

  answered(node: NodeId): void {
    const watch = this.#watches.get(node);
    if (!watch) return;
    watch.answersPings = true;
    if (watch.state === "up" && !watch.unlinked) return;
    if (!watch.answering(this.#now)) watch.answeringSince = this.#now;
    watch.answeringUntil = this.#now + 3.5 * this.#pingEveryMs(watch);
  }

  /** Says whether the answer belongs to the node's present inquiry, and so is news. */
  probed(node: NodeId, round: number, by: NodeId, answer: Answer): boolean {
    const watch = this.#watches.get(node);
    const inquiry = watch?.inquiry;
    if (!watch || inquiry?.round !== round) return false;
    if (by === COLLECTOR) inquiry.direct = answer;
    else if (by === inquiry.witness) inquiry.neighbour = answer;
    return true;
  }

  /** After a stall, what the probes under way have found may be long out of date. */
  discardInquiries(): void {
    for (const watch of this.#inquiring) this.#endInquiry(watch);
  }

  tick(now: number): void {
    this.#now = now;
    this.#census = undefined;
    this.#pingsLeft = PINGS_PER_TICK;
    this.#missing = { before: this.#missing.now, now: 0 };
    if (this.#incidents.any) this.#incidents.review(this.#count(), now);
    const isCalm = now <= this.#calmUntil;
    if (!isCalm) this.#calmUntil = now + LATE_MS;
    for (const watch of isCalm ? this.#troubled : this.#watches.values()) {
      if (watch.state !== "up" || now - watch.heardAt > LATE_MS) this.#pursue(watch);
      else if (watch.unlinked) this.#trackOnly(watch);
      else if (!watch.answersPings && watch.trialPings < TRIAL_PINGS) {
        if (this.#ping(watch, HEARTBEAT_MS, 0)) watch.trialPings++;
      } else {
        this.#troubled.delete(watch);
        this.#calmUntil = Math.min(this.#calmUntil, watch.heardAt + LATE_MS);
        continue;
      }
      this.#troubled.add(watch);
    }
  }

  #pingEveryMs(watch: Watch): number {
    return Math.max(watch.paceMs(this.#now), (this.#missing.before / PINGS_PER_TICK) * TICK_MS);
  }

  #ping(watch: Watch, everyMs: number, unheardMs: number): boolean {
    if (this.#now < watch.pingAt || (this.#pingsLeft-- <= 0 && !watch.relays)) return false;
    watch.pingAt = this.#now + everyMs;
    this.#emit({ type: "ping", node: watch.id, unheardMs });
    return true;
  }

  #pursue(watch: Watch): void {
    const now = this.#now;
    const unheardMs = now - watch.heardAt;
    if (watch.state === "off" || watch.governed) return;
    watch.brokeAt = now;
    if (watch.state === "up") {
      this.#set(watch, "suspect", "its heartbeats are late");
      // An inquiry that began when its link closed is too old to judge by.
      this.#endInquiry(watch);
      watch.inquireAt = watch.pingAt = now;
    }
    this.#missing.now++;
    this.#ping(watch, this.#pingEveryMs(watch), Math.max(1, Math.round(unheardMs)));
    if (unheardMs <= LATE_MS && watch.state === "suspect") return;
    if (watch.leaving) return this.#judge(watch);
    if (watch.excused(now)) return this.#endInquiry(watch);

    const scope = watch.expected ? this.#count().lostScope(watch.domain) : undefined;
    const longEnough = now > START_GRACE_MS && unheardMs > (watch.answersPings ? MASS_LOSS_MS : REGROUP_MS);
    if (scope !== undefined && longEnough) this.#incidents.open(scope, this.#count(), now);
    const covered = this.#incidents.covers(watch.domain);
    if (covered && watch.expected && longEnough) {
      const group = this.#incidents.covers(FLEET) ? "the fleet" : "its domain";
      this.#set(watch, "unknown", `the collector has lost sight of most of ${group}`);
    }
    if (covered || scope !== undefined || this.#mayBeRegrouping(watch)) return this.#trackOnly(watch);
    if (!watch.answering(now)) return this.#judge(watch);
    this.#endInquiry(watch);
    this.#set(watch, "unknown", "its agent answers, but its heartbeats do not arrive");
  }

  /** Whether the fault may lie with its aggregator, or with pings that never reach it, and it has not had time yet. */
  #mayBeRegrouping(watch: Watch): boolean {
    const unheardMs = this.#now - watch.heardAt;
    const relayBroke = watch.via !== COLLECTOR && (this.#watches.get(watch.via)?.brokeAt ?? Infinity) >= watch.heardAt;
    if (!watch.answersPings) return unheardMs <= (relayBroke ? UNPINGED_REGROUP_MS : REGROUP_MS);
    return unheardMs <= REGROUP_MS && (relayBroke || (watch.state === "unknown" && this.#now < START_GRACE_MS));
  }

  /** No verdict is due, and answers from this time must not be used for a later one. An aggregator is still probed. */
  #trackOnly(watch: Watch): void {
    const inquiry = watch.inquiry;
    if (inquiry) inquiry.forElectionOnly = true;
    if (inquiry && (inquiry.direct || !watch.relays)) this.#endInquiry(watch);
    if (watch.relays) this.#inquire(watch);
  }

  #judge(watch: Watch): void {
    const now = this.#now;
    const inquiry = watch.inquiry;
    if (!inquiry) return this.#inquire(watch);
    const complete = inquiry.direct && (inquiry.neighbour || inquiry.witness === undefined);
    if (!complete && now - inquiry.startedAt < INQUIRY_MS) return;
    // The aggregator must have been heard since this node fell silent, or it may be the one that has failed.
    const relay = this.#watches.get(watch.via);
    if (relay && now - watch.heardAt < REGROUP_MS && relay.heardAt < watch.heardAt + LATE_MS - HEARTBEAT_MS / 2) return;

    watch.unwitnessed = inquiry.neighbour === undefined || inquiry.neighbour === "unsure" ? watch.unwitnessed + 1 : 0;
    watch.seenBy = inquiry.neighbour === "agent" || inquiry.neighbour === "host" ? inquiry.witness : undefined;
    const verdict = inquiry.forElectionOnly ? undefined : watch.verdict(inquiry, now);
    if (verdict) this.#set(watch, verdict.state, verdict.reason);
    if (verdict?.state === "silent" || verdict?.state === "down") watch.leaving = undefined;
    this.#endInquiry(watch);
  }

  #inquire(watch: Watch): void {
    const now = this.#now;
    if (watch.inquiry || now < watch.inquireAt || (this.#inquiring.size >= MOST_INQUIRIES && !watch.relays)) return;
    const inquiry: Inquiry = {
      round: ++this.#round,
      startedAt: now,
      witness: this.#witness(watch),
      forElectionOnly: false,
    };
    watch.inquiry = inquiry;
    this.#inquiring.add(watch);
    this.#emit({ type: "inquire", node: watch.id, round: inquiry.round, witness: inquiry.witness });
  }

  #endInquiry(watch: Watch): void {
    if (!watch.inquiry) return;
    watch.inquiry = undefined;
    this.#inquiring.delete(watch);
    const settled = !watch.expected && !watch.leaving && this.#now - watch.heardAt > SETTLED_INQUIRY_MS;
    watch.inquireAt = this.#now + (settled ? SETTLED_INQUIRY_MS : watch.paceMs(this.#now));
  }

  /**
   * A node that was just heard, from the same domain if there is one, and a different one each time. The node's own
   * aggregator comes after its other neighbours, since the path between those two may be all that is broken.
   */
  #witness(watch: Watch): NodeId | undefined {
    const isFit = (other: Watch | undefined): other is Watch =>
      other?.state === "up" &&
      other.approved &&
      other !== watch &&
      other.via !== watch.id &&
      !other.unlinked &&
      !other.vanished(this.#now);
    const pick = (group: Iterable<Watch | undefined>, except?: NodeId): NodeId | undefined => {
      const fit: NodeId[] = [];
      for (const other of group) if (isFit(other) && other.id !== except && fit.push(other.id) === 16) break;
      return fit[this.#round % fit.length];
    };
    const domain = this.#domains.get(watch.domain) ?? [];
    const last = this.#watches.get(watch.seenBy ?? COLLECTOR);
    return pick([last]) ?? pick(domain, watch.via) ?? pick(domain) ?? pick(this.#watches.values());
  }

  #count(): Census {
    if (this.#census) return this.#census;
    const census = (this.#census = new Census());
    for (const watch of this.#watches.values())
      if (watch.expected && watch.approved) census.add(watch.domain, watch.vanished(this.#now));
    return census;
  }

  #set(watch: Watch, state: NodeState, reason: string): void {
    if (watch.state === state && watch.reason === reason) return;
    Object.assign(watch, { state, reason });
    this.#troubled.add(watch);
    this.#emit({ type: "state", node: watch.id, state, reason, covered: this.#incidents.covers(watch.domain) });
  }
}
