import type { Answer } from "../../shared/net/reach.ts";
import type { NodeId, NodeState } from "../../shared/node.ts";
import { COLLECTOR, UPSTREAM_PATIENCE_MS, type Goodbye } from "../../shared/wire/protocol.ts";

/** Two heartbeats missed, with time for a batch and one TCP retransmission. */
export const LATE_MS = 2300;
/** Longer than a member needs to give up on its aggregator and reach the collector by itself. */
export const REGROUP_MS = 15_000;
/** The same for one that no ping can tell to leave an aggregator which still runs, but has lost the collector. */
export const UNPINGED_REGROUP_MS = REGROUP_MS + UPSTREAM_PATIENCE_MS.most;
/** How long answering pings makes up for sending no heartbeats. */
const EXCUSED_MS = 30_000;
/** How long a stopped agent, and a machine that is going down or coming back, may take before that is a fault. */
const STOPPED_MS = 120_000;
const REBOOT_MS = 600_000;

/** One probe from the collector and one from a neighbour, made at the same time. */
export interface Inquiry {
  round: number;
  startedAt: number;
  witness: NodeId | undefined;
  /** It ran while no verdict was due. */
  forElectionOnly: boolean;
  direct?: Answer;
  neighbour?: Answer;
}

export type Governed = Extract<NodeState, "stopping" | "off" | "waking" | "silent">;

export interface Verdict {
  state: NodeState;
  reason: string;
}

/** What has been seen of one node, by the collector's attentive clock. */
export class Watch {
  readonly id: NodeId;
  domain: string;
  state: NodeState;
  reason = "";
  heardAt = NaN;
  upSince = 0;
  /** The aggregator through which the last heartbeat came. */
  via: NodeId = COLLECTOR;
  /** When it last failed to pass things on, were it an aggregator. */
  brokeAt = -Infinity;
  /** While its heartbeats are missing, the stretch for which answers to pings vouch for its agent. */
  answeringSince = 0;
  answeringUntil = 0;
  /** A firewall may keep pings from a healthy node, so their silence counts only once one has been answered. */
  answersPings = false;
  trialPings = 0;
  pingAt = 0;
  inquiry: Inquiry | undefined;
  inquireAt = 0;
  /** The neighbour that reached it in the last inquiry, and so is the one to ask again. */
  seenBy: NodeId | undefined;
  /** Inquiries in a row that no neighbour answered. */
  unwitnessed = 0;
  /** It is an aggregator, whose loss must be known even while no verdict can be given. */
  relays = false;
  /** Any member can enrol copies of itself. Until they are approved, they are no witnesses and make no mass loss. */
  approved = true;
  /** Its link to the collector has closed since its last heartbeat. */
  unlinked = false;
  leaving: Goodbye | undefined;
  /** It is being switched off or on, and whoever does that sets its state. */
  governed = false;

  constructor(id: NodeId, domain: string, state: NodeState, now: number) {
    this.id = id;
    this.domain = domain;
    this.state = state;
    this.heardAt = now;
    if (state === "stopping" || state === "waking") this.leaving = state === "waking" ? "reboot" : "stop";
  }

  /** It should be sending heartbeats, as far as anyone knows. */
  get expected(): boolean {
    return this.state === "up" || this.state === "suspect" || this.state === "unknown";
  }

  /** Pings and inquiries are frequent while an answer would change things quickly, and then thin out. */
  paceMs(now: number): number {
    const unheardMs = now - this.heardAt;
    return unheardMs < 6000 ? 400 : unheardMs < 60_000 ? 2000 : 10_000;
  }

  /** Its agent is known to be running, though its heartbeats may not be arriving. */
  answering(now: number): boolean {
    return now < this.answeringUntil;
  }

  excused(now: number): boolean {
    return this.answering(now) && now - this.answeringSince < EXCUSED_MS;
  }

  /** Judged early, so that nodes lost at one instant all count by the time the first of them is suspect. */
  vanished(now: number): boolean {
    return (this.state !== "up" || now - this.heardAt > LATE_MS - 1000) && !this.excused(now);
  }

  /** What a finished inquiry shows, if anything. */
  verdict({ direct, neighbour, witness }: Inquiry, now: number): Verdict | undefined {
    const hostAnswers = direct === "host" || neighbour === "host";
    const dark = direct === "none" && neighbour === "none";
    if (direct === "agent") return undefined;
    if (this.leaving) {
      const overdue = now - this.heardAt > (this.leaving === "stop" ? STOPPED_MS : REBOOT_MS);
      if (hostAnswers && overdue)
        return { state: "silent", reason: "its agent was stopped, and has not started again" };
      if (!dark && !(direct === "none" && witness === undefined)) return undefined;
      if (this.leaving !== "reboot") return { state: "off", reason: "it was shut down" };
      if (!overdue) return { state: "waking", reason: "it is rebooting" };
      return { state: "down", reason: "it has not come back from a reboot" };
    }
    if (neighbour === "agent")
      return { state: "unknown", reason: "a neighbour reaches its agent, but the collector does not" };
    if (hostAnswers) return { state: "silent", reason: "the host answers, but its agent does not" };
    if (dark) return { state: "down", reason: "neither the collector nor a neighbour can reach it" };
    if (this.expected && this.unwitnessed >= 3) {
      return { state: "unknown", reason: "the collector cannot reach it, and no neighbour can confirm that" };
    }
    return undefined;
  }
}
