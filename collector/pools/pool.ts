import type { Core } from "../core.ts";
import type { ComingWake, PowerSwitch } from "../power/switch.ts";
import type { PoolSettings, PoolsSetup } from "./config.ts";
import type { Step } from "./demand.ts";
import { Handover } from "./handover.ts";
import { newMember, type Cause } from "./member.ts";
import { observe, type LiveMember } from "./observe.ts";
import { missingSeats, planPool, type Plan, type Verdict } from "./planner.ts";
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
}

/** One pool of the running collector. It looks at its nodes, asks the planner, and requests what differs. */
export class Pool {
  readonly name: string;
  readonly settings: PoolSettings;
  readonly members: readonly LiveMember[];
  readonly handover: Handover | undefined;
  /** `undefined` while the timetable has never been read. */
  steps: readonly Step[] | undefined;
  plan: Plan = { verdicts: [], step: undefined, nextAt: 0 };
  readonly #parts: PoolParts;

  constructor(name: string, parts: PoolParts) {
    const { core, setup, store } = parts;
    const { nodes, workloads } = (this.settings = setup.pools[name]!);
    this.name = name;
    this.#parts = parts;
    this.handover = workloads && new Handover(core, store, name, nodes, workloads);
    this.members = [...nodes].map((node) => {
      const member = newMember(node, setup.nodes.get(node));
      const unseen = { node: undefined, status: undefined, signalDueAt: undefined, lastRequest: undefined };
      const remembered = { configuredBootMs: member.bootMs, usedMs: store.usedMs(node), passedOverAt: -Infinity };
      return Object.assign(member, unseen, remembered);
    });
  }

  /** `elapsedMs` is the time since the last look. */
  look(now: number, elapsedMs: number): void {
    const { core, power, store } = this.#parts;
    for (const member of this.members) {
      if (member.power === "on") member.usedMs += elapsedMs;
      member.node = core.fleet.named(member.name);
      member.status = member.node && power.status(member.node);
      observe(member, this.handover?.standing(member.name), store.hasDisabled(member.name), now);
    }
  }

  steer(now: number): void {
    this.plan = planPool(this.settings, this.members, this.steps, now);
    // Until then it is not known which nodes an administrator has taken out of service.
    if (this.handover?.asked === false) return;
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
    const objection = want === "off" && member.power === "on" ? this.#objection(member as LiveMember) : undefined;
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

  #objection({ name, status }: LiveMember): Cause | undefined {
    return status?.keptOn?.code === "dry-run" ? undefined : this.handover?.objection(name);
  }

  #wish({ want }: Verdict, { name, power, working, status }: LiveMember): void {
    const wishes = this.handover?.wishes;
    // A node that is part drained is not opened to new work by a mere burst of its own load.
    const isLeft = power !== "on" || status?.keptOn?.code === "dry-run" || (want === "as-is" && working);
    // Its shutdown may be past taking back.
    if (isLeft || (want !== "off" && status?.underway === "shutdown")) wishes?.delete(name);
    else wishes?.set(name, want === "off" ? "disabled" : "enabled");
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
