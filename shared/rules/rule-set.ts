import type { Selector } from "../selector.ts";
import type { RuleNode } from "./facts.ts";
import { Judge } from "./judge.ts";
import { Profile } from "./profile.ts";
import { memberInputs, type GroupInput, type Rule } from "./rule.ts";
import { Likeness } from "./likeness.ts";
import type { Binder, LoadedRule } from "./wiring.ts";

/** It may look only at what a selector names. */
export type Selects = (selector: Selector, node: RuleNode) => boolean;

/** What a set of rules means for one node. */
export interface Assignment {
  readonly profile: Profile;
  /** The rules that are judged for the node, and the rules about groups that select it. */
  readonly selected: ReadonlySet<LoadedRule>;
  readonly groupRules: readonly LoadedRule[];
  /** Those of the profile's rules that read the node's own facts, and that read its groups'. */
  readonly onNodeFacts: readonly LoadedRule[];
  readonly onGroupFacts: readonly LoadedRule[];
  readonly countsTowards: readonly GroupInput[];
}

/** The rules in force. */
export class RuleSet {
  readonly loaded: readonly LoadedRule[];
  readonly #byName: ReadonlyMap<string, LoadedRule>;
  readonly #groupInputs: readonly GroupInput[];
  readonly #assignments = new Map<string, Assignment>();
  readonly #byLikeness = new Map<string, Assignment>();
  readonly #likeness: Likeness;
  readonly #selects: Selects;
  readonly #bind: Binder | undefined;

  /** A rule that was also in the set `before` keeps its object, and with it the verdicts that it remembers. */
  constructor(rules: readonly Rule[], selects: Selects, bind?: Binder, before?: RuleSet) {
    this.loaded = rules
      .toSorted((a, b) => b.priority - a.priority)
      .map((rule, order) => {
        const known = before?.named(rule.name);
        return known?.rule === rule ? Object.assign(known, { order }) : { rule, order, judge: new Judge(rule) };
      });
    this.#byName = new Map(this.loaded.map((loaded) => [loaded.rule.name, loaded]));
    this.#groupInputs = rules.flatMap(({ inputs }) => inputs.filter((input) => input.kind === "group"));
    this.#likeness = new Likeness([...rules, ...this.#groupInputs].map(({ select }) => select));
    this.#selects = selects;
    this.#bind = bind;
  }

  named(name: string): LoadedRule | undefined {
    return this.#byName.get(name);
  }

  /** Nodes that are selected alike get the same object. */
  assignmentOf(node: RuleNode): Assignment {
    const key = this.#likeness.keyOf(node);
    let assignment = this.#byLikeness.get(key);
    if (!assignment) this.#byLikeness.set(key, (assignment = this.#select(node)));
    return assignment;
  }

  #select(node: RuleNode): Assignment {
    const selected = this.loaded.filter(({ rule }) => this.#selects(rule.select, node));
    const counts = this.#groupInputs.map(({ select }) => this.#selects(select, node));
    const key = `${selected.map(({ order }) => order).join()} ${counts.map(Number).join("")}`;
    let assignment = this.#assignments.get(key);
    if (!assignment) {
      const own = selected.filter(({ rule }) => !rule.grouping);
      const reading = (kind: string): LoadedRule[] =>
        own.filter(({ rule }) => rule.inputs.some((input) => input.kind === kind));
      const countsTowards = this.#groupInputs.filter((_, index) => counts[index]);
      assignment = {
        profile: new Profile(own, countsTowards.flatMap(memberInputs), this.#bind),
        selected: new Set(selected),
        groupRules: selected.filter(({ rule }) => rule.grouping),
        onNodeFacts: reading("node"),
        onGroupFacts: reading("group"),
        countsTowards,
      };
      this.#assignments.set(key, assignment);
    }
    return assignment;
  }
}
