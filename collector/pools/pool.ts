import type { Core } from "../core.ts";
import type { ComingWake, PowerSwitch } from "../power/switch.ts";
import { unitsIn, type PoolNode } from "../workloads/workload.ts";
import type { PoolSettings, PoolsSetup } from "./config.ts";
import type { Step } from "./demand.ts";
import type { Handover } from "./handover.ts";
import type { Handovers } from "./handovers.ts";
import { waitingIn } from "./load.ts";
import { BOOT_SLACK_MS, newMember, type Cause } from "./member.ts";
import { UNNEEDED, wishFor } from "./moves.ts";
import { observe, type LiveMember } from "./observe.ts";
import { missingSeats, planPool, type Plan, type Verdict } from "./planner.ts";
import { poolNodeOf } from "./pool-node.ts";
import type { PoolStore } from "./store.ts";
import { explain, titleOf, type Clock } from "./wording.ts";

export const SHORT_RULE = "wakeherd.pool-short";
const ASK_AGAIN_MS = 60_000;

export interface PoolParts {
  core: Core;
  setup: PoolsSetup;
  power: PowerSwitch;
  store: PoolStore;
  clock: Clock;
  handovers: Handovers;
}

/** One pool of the running collector. It looks at its nodes, asks the planner, and requests what differs. */
export class Pool {
  readonly name: string;
  readonly settings: PoolSettings;
  readonly members: readonly LiveMember[];
  readonly handovers: readonly Handover[];
  /** `undefined` while the timetable has never been read. */
  steps: readonly Step[] | undefined;
  plan: Plan = { verdicts: [], step: undefined, unplaced: [], nextAt: 0 };
  readonly #parts: PoolParts;

  constructor(name: string, parts: PoolParts) {
    const { setup, store, handovers } = parts;
    const { nodes } = (this.settings = setup.pools[name]!);
    this.name = name;
    this.#parts = parts;
    this.handovers = handovers.of(name);
    this.members = [...nodes].map((node) => {
      const member = newMember(node, setup.nodes.get(node));
      const unseen = { node: undefined, status: undefined, signalDueAt: undefined, lastRequest: undefined };
      const configured = { configuredBootMs: member.bootMs, configuredCores: setup.nodes.get(node)?.cores };
      const remembered = { usedMs: store.usedMs(node), passedOverAt: -Infinity };
      return Object.assign(member, unseen, configured, remembered);
    });
  }

  /** Until all managers have been asked, it is not known which nodes an administrator has taken out of service. */
  get isInformed(): boolean {
    return this.handovers.every(({ asked }) => asked);
  }

  /** How much work has no node yet, if any manager serves the pool. */
  get waiting(): number | undefined {
    const isServed = this.members.some(({ load }) => load);
    return isServed ? unitsIn(waitingIn(this.name, this.handovers).map(({ work }) => work)) : undefined;
  }

  nodesFor(by: Handover, now: number): PoolNode[] {
    const own = this.settings.workloads && this.handovers[0];
    const isBlind = own !== undefined && (!own.asked || own.fault !== undefined);
    return this.members.map((member) => {
      const readyAt = member.lateAt === Infinity ? now + member.bootMs : member.lateAt - BOOT_SLACK_MS;
      return poolNodeOf(member, Math.max(now, readyAt), by, isBlind);
    });
  }

  /** `elapsedMs` is the time since the last look. */
  look(now: number, elapsedMs: number): void {
    const { core, power, handovers } = this.#parts;
    for (const member of this.members) {
      if (member.power === "on") member.usedMs += elapsedMs;
      member.node = core.fleet.named(member.name);
      member.status = member.node && power.status(member.node);
      observe(member, this.handovers, handovers.gateWish(member.name), now);
    }
  }

  steer(now: number): void {
    this.plan = planPool(this.settings, this.members, this.steps, now, waitingIn(this.name, this.handovers));
    if (!this.isInformed) return;
    for (const verdict of this.plan.verdicts) {
      const member = verdict.member as LiveMember;
      member.idleSince = verdict.idleSince;
      if (!member.node) continue;
      this.#wish(verdict, member);
      this.#switch(verdict, member, now);
    }
    this.#reportShortage();
  }

  why(verdict: Verdict): Cause {
    const { member, want } = verdict;
    if (want !== "off" || member.power !== "on") return explain(verdict, this.settings, this.#parts.clock);
    const { keptOn } = (member as LiveMember).status!;
    const objection = this.#objection(member as LiveMember) ?? (keptOn?.code === "load" ? keptOn : undefined);
    return objection ?? explain(verdict, this.settings, this.#parts.clock);
  }

  /** The wakes that would be due if nothing were switched off any more, as when the collector is away. */
  comingWakes(): ComingWake[] {
    return this.plan.verdicts.flatMap(({ member, wakeAt: at }) => {
      const { node, power } = member as LiveMember;
      const isAsleep = ["off", "stopping", "lost"].includes(power) || (power === "waking" && node?.state === "off");
      return node && isAsleep && at < Infinity ? [{ node, at }] : [];
    });
  }

  /** Why a node may not go off yet. It may only once every manager has itself shown it to be closed and empty. */
  #objection({ name, status }: LiveMember): Cause | undefined {
    if (status?.keptOn?.code === "dry-run") return undefined;
    return this.#parts.handovers.delay(name, UNNEEDED);
  }

  #isUnlisted(node: string): boolean {
    return this.settings.workloads !== undefined && !this.handovers[0]!.survey.nodes.has(node);
  }

  #wish(verdict: Verdict, { name, status }: LiveMember): void {
    const { poolWishes } = this.#parts.handovers;
    const wish = wishFor(verdict, poolWishes.get(name));
    // Work is not moved for a shutdown that will not come, and one that is under way may be past taking back.
    const isLeft =
      wish === UNNEEDED
        ? status!.keptOn?.code === "dry-run" || this.#isUnlisted(name) || this.handovers.some(({ fault }) => fault)
        : status!.underway === "shutdown";
    poolWishes.set(name, isLeft ? undefined : wish);
  }

  #switch(verdict: Verdict, member: LiveMember, now: number): void {
    const { power, setup } = this.#parts;
    const { underway } = member.status!;
    let action: "wake" | "shutdown" | undefined;
    if (verdict.want === "on" && member.power !== "on" && member.power !== "unsure") action = "wake";
    if (verdict.want === "off" && member.power === "on" && !this.#objection(member)) action = "shutdown";
    if (action === "wake") member.signalDueAt ??= now + (verdict.step?.queueMs ?? 0) + setup.power.stagger;

    if (action === underway) return;
    if (!action) {
      if (underway === "wake" && member.node!.state !== "waking" && now >= member.lateAt) member.passedOverAt = now;
      member.lastRequest = undefined;
      return power.withdraw(member.node!);
    }
    const { lastRequest } = member;
    if (lastRequest?.action === action && Math.abs(now - lastRequest.at) < ASK_AGAIN_MS) return;
    member.lastRequest = { action, at: now };
    power.request(member.node!, action, `pool ${this.name}`, this.why(verdict).reason);
  }

  #reportShortage(): void {
    const { alerts } = this.#parts.core;
    const key = `${SHORT_RULE}|${this.name}`;
    const { step } = this.plan;
    const missing = missingSeats(this.plan);
    if (!step || missing === 0) return alerts.end(key, step ? "resolved" : "withdrawn");
    const message = `The pool ${this.name} lacks ${missing} of the seats for ${titleOf(step)}; \`wakeherd power\` says why`;
    alerts.raise({ key, rule: SHORT_RULE, level: "warn", message });
  }
}
