import type { Docket } from "./docket.ts";
import { groupOf, type Groups } from "./groups.ts";
import type { NodeSubject } from "./node-subject.ts";
import type { Grouping, Input, Rule } from "./rule.ts";
import type { About, OpenAlert, Subject } from "./subject.ts";
import type { Reading } from "./verdict.ts";
import type { LoadedRule } from "./wiring.ts";

function idOf(grouping: Grouping, group: string): string {
  return grouping.by === "fleet" ? "fleet" : grouping.by === "label" ? `${grouping.label}=${group}` : `domain ${group}`;
}

/** A domain, the nodes with one value of a label, or the fleet, as the subject of alerts. */
class GroupSubject implements Subject {
  readonly id: string;
  readonly open = new Map<string, OpenAlert>();
  dueAt = Infinity;
  waiting = 0;
  readonly #about: About;
  readonly #groups: Groups;

  constructor(grouping: Grouping, group: string, groups: Groups) {
    this.id = idOf(grouping, group);
    this.#groups = groups;
    const labels = grouping.by === "label" ? { [grouping.label]: group } : {};
    const domain = grouping.by === "domain" ? group : undefined;
    this.#about = { name: this.id, domain: domain ?? "", labels, address: { domain, instance: labels } };
  }

  about(): About {
    return this.#about;
  }

  read(input: Input): Reading {
    return input.kind === "group" ? this.#groups.valueFor(input, this.#about) : undefined;
  }

  confirmedAt(_: Rule, now: number): number {
    return now;
  }
}

/** The groups that rules are about. */
export class GroupSubjects {
  readonly #subjects = new Map<string, GroupSubject>();
  readonly #groups: Groups;

  constructor(groups: Groups) {
    this.#groups = groups;
  }

  /** The group of a node, or of an alert. */
  of(grouping: Grouping, member: Pick<About, "domain" | "labels">): Subject | undefined {
    const group = groupOf(grouping, member);
    return group === undefined ? undefined : this.#named(grouping, group);
  }

  /** Judges each rule for the groups in which it selects a node, and withdraws its alerts on others. */
  judge(nodes: Iterable<NodeSubject>, docket: Docket, now: number): void {
    const groupsOf = new Map<LoadedRule, Set<string>>();
    for (const { assignment, node } of nodes) {
      for (const loaded of assignment.groupRules) {
        const group = groupOf(loaded.rule.grouping!, node);
        if (group !== undefined && !groupsOf.get(loaded)?.add(group)) groupsOf.set(loaded, new Set([group]));
      }
    }
    const rulesOf = new Map<Subject, Set<LoadedRule>>();
    for (const [loaded, groups] of groupsOf) {
      for (const group of groups) {
        const subject = this.#named(loaded.rule.grouping!, group);
        rulesOf.set(subject, (rulesOf.get(subject) ?? new Set<LoadedRule>()).add(loaded));
        docket.judge(loaded, subject, "", now);
      }
    }
    for (const subject of this.#subjects.values())
      docket.withdraw(subject, (loaded) => !rulesOf.get(subject)?.has(loaded));
  }

  #named(grouping: Grouping, group: string): GroupSubject {
    const id = idOf(grouping, group);
    let subject = this.#subjects.get(id);
    if (!subject) this.#subjects.set(id, (subject = new GroupSubject(grouping, group, this.#groups)));
    return subject;
  }
}
