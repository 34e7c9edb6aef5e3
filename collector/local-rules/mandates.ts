import { createHash } from "node:crypto";
import type { Mandate, Quiet } from "../../shared/rules/local.ts";
import type { Rule } from "../../shared/rules/rule.ts";
import { selects, type Selector } from "../../shared/selector.ts";
import type { Pause } from "../actions/checks.ts";
import type { GateConfig } from "../actions/config.ts";
import { openingsOf } from "../actions/maintenance.ts";
import type { Silence } from "../actions/silences.ts";
import type { FleetNode } from "../fleet/fleet.ts";

export const DAY_MS = 86_400_000;
/** An agent has no calendar, so it is told the openings of a window this far ahead, and holds back after that. */
const CALENDAR_DAYS = 31;

export interface Holds {
  pause: Pause | undefined;
  silences: readonly Silence[];
}

interface Selected<Value> {
  select: Selector;
  values: Value[];
  digest: string;
}

function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url").slice(0, 22);
}

function selected<Value>(select: Selector, values: Value[]): Selected<Value> {
  return { select, values, digest: digestOf(values) };
}

/** The openings of the maintenance windows from the start of a day (Unix ms) on. */
export function calendarFrom(day: number, { maintenance }: GateConfig, timeZone: string): Selected<Quiet>[] {
  return Object.entries(maintenance).map(([name, window]) => {
    const quiet: Quiet[] = [];
    for (const { start: from, end: to } of openingsOf(window, timeZone, day)) {
      if (from >= day + CALENDAR_DAYS * DAY_MS) {
        quiet.push({ from, reason: `the maintenance window "${name}" may be open` });
        break;
      }
      quiet.push({ from, to, reason: `the maintenance window "${name}" is open` });
    }
    return selected(window.select, quiet);
  });
}

function quietOf({ pause, silences }: Holds): Selected<Quiet>[] {
  const paused = pause
    ? [selected({}, [{ from: 0, to: pause.until, reason: `${pause.by} has paused all actions` }])]
    : [];
  const silenced = silences.map(({ id, by, nodes, domain, labels, rule, until }) =>
    selected({ nodes: nodes && new Set(nodes), domain, labels }, [
      { from: 0, to: until, rule, reason: `silence ${id} by ${by} holds it` },
    ]),
  );
  return [...paused, ...silenced];
}

export interface Terms {
  rules: readonly Rule[];
  config: GateConfig;
  holds: Holds;
  calendar: readonly Selected<Quiet>[];
  underBudget(node: FleetNode, service: string): boolean;
}

/** What each node's agent may do alone, under one state of the rules and the gate. */
export class Mandates {
  readonly #terms: Terms;
  readonly #rules: Selected<Rule>[];
  readonly #quiet: Selected<Quiet>[];

  constructor(terms: Terms) {
    this.#terms = terms;
    // A rule's selection is left out, since it names other nodes and is no business of the agent's.
    this.#rules = (terms.config.dryRun ? [] : terms.rules)
      .filter(({ local }) => local)
      .toSorted((a, b) => b.priority - a.priority)
      .map((rule) => selected(rule.select, [{ ...rule, select: {}, description: "" }]));
    this.#quiet = [...quietOf(terms.holds), ...terms.calendar];
  }

  of(node: FleetNode): { digest: string; mandate?: Mandate } {
    const mayAct = node.approved && !node.protected && node.offer.services.length > 0;
    const rules = mayAct ? this.#rules.filter(({ select }) => selects(select, node)) : [];
    if (rules.length === 0) return { digest: "" };
    const quiet = this.#quiet.filter(({ select, values }) => values.length > 0 && selects(select, node));
    const { tries: limits, confirmWithin: confirmWithinMs } = this.#terms.config;
    const budgeted = node.offer.services.map(({ name }) => name).filter((name) => this.#terms.underBudget(node, name));
    const own = { limits, confirmWithinMs, budgeted };
    return {
      digest: digestOf([own, [...rules, ...quiet].map(({ digest }) => digest)]),
      mandate: { ...own, rules: rules.flatMap(({ values }) => values), quiet: quiet.flatMap(({ values }) => values) },
    };
  }
}
