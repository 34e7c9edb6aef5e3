import { describeAction, type Step } from "../../../shared/action.ts";
import type { Labels } from "../../../shared/node.ts";
import { fingerprint, nodeInputsOf, type Rule } from "../../../shared/rules/rule.ts";
import { planFor } from "../../../shared/rules/steps.ts";
import { selects } from "../../../shared/selector.ts";
import { actionsIn } from "../../actions/kinds/list.ts";
import type { ActionJson } from "../../actions/record.ts";
import type { RuleWish } from "../../actions/requests.ts";
import type { Core } from "../../core.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import type { PastSamples } from "../past.ts";
import { replayHistory } from "../replay-history.ts";
import type { OutlookJson } from "./json.ts";

const MOST_LISTED = 100;
/** Longer than any probe's usual period, so that the replay has a reading to start from. */
const RUN_UP_MS = 120_000;

/** What the gate would say to each wish now. */
export type Foresee = (wishes: readonly RuleWish[]) => ActionJson[];

export interface Seer {
  core: Core;
  history: PastSamples;
  foresee: Foresee;
}

interface Case {
  node: FleetNode | undefined;
  instance: Labels;
  message: string;
}

const trigger = ({ inputs, conditions, clear, select, forMs }: Rule): string =>
  fingerprint([inputs, conditions, clear, select, forMs]);

/** Whether a rule will act where it did not before, or in another way. */
export function actsAnew(rule: Rule, before: Rule | undefined): boolean {
  const conduct = (each: Rule): string => trigger(each) + fingerprint([each.level, each.plan, each.local]);
  return rule.level === "act" && (!before || conduct(before) !== conduct(rule));
}

const wordsFor = (steps: readonly Step[]): string => steps.map(describeAction).join(", then ");

/** The open alerts tell for conditions that are in force. Others are replayed over as much history as they look at. */
async function casesOf(seer: Seer, rule: Rule, before: Rule | undefined, signal: AbortSignal): Promise<Case[]> {
  const { fleet, alerts } = seer.core;
  const open = [...alerts.all()]
    .filter((alert) => alert.rule === rule.name && alert.state !== "unknown")
    .map(({ node, instance, message, state }) => ({
      node: fleet.get(node),
      instance,
      message: state === "pending" ? `${message} (once that has lasted)` : message,
    }));
  if (before && trigger(before) === trigger(rule)) return open;

  const windows = nodeInputsOf(rule).map((input) => (input.kind === "probe" ? (input.window?.ms ?? 0) : 0));
  const to = Date.now();
  const from = to - Math.max(0, ...windows) - rule.forMs - RUN_UP_MS;
  const request = { rules: [rule], nodes: [...fleet.all()], from, to, signal };
  const firing = new Map<string, Case>();
  for (const { node, instance, message, state } of await replayHistory(seer.core, seer.history, request)) {
    const key = JSON.stringify([node, instance]);
    if (state === "firing") firing.set(key, { node: node === null ? undefined : fleet.named(node), instance, message });
    else firing.delete(key);
  }
  // An edit does not start an open alert's hold again, so the replay alone could miss one that acts at once.
  for (const each of open) {
    const key = JSON.stringify([each.node?.name ?? null, each.instance]);
    if (firing.has(key) || (each.node && !selects(rule.select, each.node))) continue;
    firing.set(key, { ...each, message: `${each.message} (if the new conditions hold too)` });
  }
  return [...firing.values()];
}

/** What a rule at the level `act` would do if it came into force now, and what the gate would say to that. */
export async function outlookOf(
  seer: Seer,
  rule: Rule,
  before: Rule | undefined,
  signal: AbortSignal,
): Promise<OutlookJson> {
  const all = await casesOf(seer, rule, before, signal);
  const cases = all.slice(0, MOST_LISTED).map(({ node, instance, message }) => {
    const { steps } = planFor(rule, instance[rule.param ?? ""] ?? "", node?.offer)!;
    return {
      node,
      message,
      steps,
      wish: node && actionsIn(steps).length > 0 ? { rule: rule.name, node, steps } : undefined,
    };
  });
  const answers = seer.foresee(cases.flatMap(({ wish }) => wish ?? []));
  const { steps, escalation } = rule.plan!;
  return {
    rule: rule.name,
    from: before?.level ?? null,
    plan: wordsFor(steps) + (escalation.length > 0 ? `; if that does not help, ${wordsFor(escalation)}` : ""),
    nodes: [...seer.core.fleet.all()].filter((node) => selects(rule.select, node)).length,
    count: all.length,
    now: cases.map(({ node, message, steps: filled, wish }) => {
      const answer = wish && answers.shift();
      const gate =
        answer?.outcome === "refused" ? "refuses" : !answer || answer.code === "dry-run" ? "passes" : "waits";
      return {
        node: node?.name ?? null,
        message,
        action: wordsFor(filled),
        gate,
        reason: answer?.reason ?? "would notify now",
      };
    }),
  };
}
