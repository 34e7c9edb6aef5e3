import type { Alert } from "../alert.ts";
import type { NodeId, NodeState } from "../node.ts";
import type { Sample } from "../series.ts";
import { Agenda } from "./agenda.ts";
import { Backlog } from "./backlog.ts";
import type { RuleNode } from "./facts.ts";
import { groupOf, Groups, GroupSubject } from "./groups.ts";
import { heldMs } from "./hold.ts";
import { alertKey, Ledger, type AlertSink } from "./ledger.ts";
import { NodeSubject } from "./node-subject.ts";
import { RuleSet, type Selects } from "./rule-set.ts";
import { fingerprint, type Grouping, type Rule } from "./rule.ts";
import type { Subject } from "./subject.ts";
import type { Binder, LoadedRule } from "./wiring.ts";

/** In these states a node's last samples, however recent, no longer speak for it. */
export const UNHEARD: ReadonlySet<NodeState> = new Set(["silent", "down", "unknown", "off"]);

export interface EvaluatorOptions {
  sink: AlertSink;
  selects: Selects;
  /** The Unix ms of a time on the evaluator's monotonic clock. */
  unixTime(now: number): number;
  onError(error: unknown): void;
  /** Told of a node whose feeds are new, and so may have windows that history could fill. */
  onRewired?(subject: NodeSubject): void;
  bind?: Binder;
}

/** Judges rules for nodes as their samples arrive. It has no clock of its own, so it serves replays and tests too. */
export class Evaluator {
  readonly #options: EvaluatorOptions;
  readonly #nodes = new Map<NodeId, NodeSubject>();
  readonly #groupSubjects = new Map<string, GroupSubject>();
  readonly #groups = new Groups();
  readonly #agenda = new Agenda();
  readonly #ledger: Ledger;
  readonly #backlog: Backlog;
  #rules: RuleSet;

  constructor(options: EvaluatorOptions) {
    this.#options = options;
    this.#ledger = new Ledger(options.sink, (now) => options.unixTime(now));
    this.#backlog = new Backlog((error) => options.onError(error));
    this.#rules = new RuleSet([], options.selects);
  }

  /** Resolves when the sink has heard all that follows from the calls so far. There is none if it already has. */
  get settling(): Promise<void> | undefined {
    return this.#backlog.draining;
  }

  subjectFor(rule: Rule, id: NodeId): Subject | undefined {
    const subject = this.#nodes.get(id);
    if (!subject || !rule.grouping) return subject;
    const group = groupOf(rule.grouping, subject.node);
    return group === undefined ? undefined : this.#groupSubject(rule.grouping, group);
  }

  setRules(rules: readonly Rule[], now: number): void {
    const next = (this.#rules = new RuleSet(rules, this.#options.selects, this.#options.bind));
    this.#groups.setRules(next.loaded);
    this.#backlog.run(() => {
      const meaning = ({ inputs, conditions, clear }: Rule): string => fingerprint([inputs, conditions, clear]);
      const alerts = [...this.#ledger.subjects].flatMap((subject) =>
        Array.from(subject.open.values(), (open) => ({ subject, open })),
      );
      for (const { subject, open } of alerts) {
        const before = open.loaded.rule;
        const after = next.named(before.name);
        if (
          after &&
          after.rule.param === before.param &&
          fingerprint(after.rule.grouping) === fingerprint(before.grouping)
        ) {
          this.#ledger.adopt(subject, open, after, after.rule !== before && meaning(after.rule) !== meaning(before));
        } else this.#ledger.end(subject, open, "withdrawn");
      }
    });
    for (const subject of this.#nodes.values()) this.#assign(subject);
    this.#backlog.run(() => this.#groups.count(now));
    this.#backlog.run(() => {
      for (const subject of this.#nodes.values()) this.#judgeRules(subject, subject.profile.rules, now);
      this.#judgeGroups(now);
    });
  }

  /** Takes in a node that is new, or whose state, labels or other facts have changed. It keeps the object. */
  update(node: RuleNode, now: number): void {
    const subject = this.#subjectOf(node);
    const reassigned = this.#assign(subject);
    if (UNHEARD.has(node.state)) subject.expire(Infinity, this.#agenda);
    this.#judgeRules(subject, reassigned ? subject.profile.rules : subject.assignment.onNodeFacts, now);
  }

  remove(id: NodeId): void {
    const subject = this.#nodes.get(id);
    if (!subject) return;
    this.#nodes.delete(id);
    this.#groups.enrol(subject, []);
    this.#withdraw(subject, () => true);
  }

  observe(id: NodeId, samples: readonly Sample[], now: number): void {
    const subject = this.#nodes.get(id);
    if (!subject) return;
    if (now > subject.staleAt) this.#expire(subject, now);
    if (subject.take(samples, now, this.#agenda)) this.#options.onRewired?.(subject);
    if (!this.#agenda.isEmpty) this.#judgeAgenda(subject, now);
    if (now >= subject.dueAt) this.#judgePending(subject, now);
  }

  /** Notices stale data, ripe holds and the state of groups. Call it about once a second. */
  tick(now: number): void {
    for (const subject of this.#nodes.values()) if (now > subject.staleAt) this.#expire(subject, now);
    this.#backlog.run(() => this.#groups.count(now));
    this.#backlog.run(() => {
      this.#judgeGroups(now);
      for (const subject of this.#ledger.subjects) {
        if (now >= subject.dueAt) this.#judgePending(subject, now);
        for (const { loaded, instance } of this.#ledger.sweep(subject, now))
          this.#judge(loaded, subject, instance, now);
      }
    });
  }

  /** Takes in nodes with their alerts from before a restart, and returns those alerts that no rule stands behind. */
  resume(nodes: readonly RuleNode[], alerts: readonly Alert[], holds: Record<string, number>, now: number): Alert[] {
    for (const node of nodes) this.#subjectOf(node);
    return alerts.filter((alert) => {
      const loaded = this.#rules.named(alert.rule);
      if (!loaded) return true;
      const { grouping, param } = loaded.rule;
      const group = grouping && groupOf(grouping, { domain: alert.domain ?? "", labels: alert.instance });
      const subject = grouping ? this.#groupSubject(grouping, group ?? "") : this.#nodes.get(alert.node ?? NaN);
      const instance = (param && alert.instance[param]) ?? "";
      if (!subject || !this.#applies(loaded, subject) || alertKey(loaded.rule, subject, instance) !== alert.key)
        return true;
      this.#ledger.restore({ loaded, subject, instance, now }, alert, holds[alert.key]);
      return false;
    });
  }

  /** How many nodes a rule selects. */
  nodeCount(name: string): number {
    const loaded = this.#rules.named(name);
    let count = 0;
    for (const { assignment } of this.#nodes.values()) if (loaded && assignment.selected.has(loaded)) count++;
    return count;
  }

  /** For how many milliseconds each alert that has not fired has held, by its key. */
  holds(now: number): Record<string, number> {
    const holds: Record<string, number> = {};
    for (const { open } of this.#ledger.subjects) {
      for (const [key, { hold }] of open) {
        const ms = heldMs(hold, now);
        if (ms !== undefined) holds[key] = Math.floor(ms);
      }
    }
    return holds;
  }

  #subjectOf(node: RuleNode): NodeSubject {
    let subject = this.#nodes.get(node.id);
    if (!subject) {
      subject = new NodeSubject(node, this.#rules.assignmentOf(node), this.#groups);
      this.#nodes.set(node.id, subject);
      this.#groups.enrol(subject, subject.assignment.countsTowards);
    }
    return subject;
  }

  /** Says whether the rules that select a node have changed. */
  #assign(subject: NodeSubject): boolean {
    const assignment = this.#rules.assignmentOf(subject.node);
    if (assignment === subject.assignment) return false;
    subject.assign(assignment);
    this.#groups.enrol(subject, assignment.countsTowards);
    this.#withdraw(subject, (loaded) => !assignment.selected.has(loaded));
    this.#options.onRewired?.(subject);
    return true;
  }

  #expire(subject: NodeSubject, now: number): void {
    subject.expire(now, this.#agenda);
    if (!this.#agenda.isEmpty) this.#judgeAgenda(subject, now);
  }

  #withdraw(subject: Subject, picks: (loaded: LoadedRule) => boolean): void {
    this.#backlog.run(() => {
      for (const open of subject.open.values()) if (picks(open.loaded)) this.#ledger.end(subject, open, "withdrawn");
    });
  }

  #groupSubject(grouping: Grouping, group: string): GroupSubject {
    const id = GroupSubject.idOf(grouping, group);
    let subject = this.#groupSubjects.get(id);
    if (!subject) this.#groupSubjects.set(id, (subject = new GroupSubject(grouping, group, this.#groups)));
    return subject;
  }

  #judgeGroups(now: number): void {
    if (this.#groups.isEmpty) return;
    const groupsOf = new Map<LoadedRule, Set<string | undefined>>();
    for (const subject of this.#nodes.values()) {
      const { onGroupFacts, groupRules } = subject.assignment;
      this.#judgeRules(subject, onGroupFacts, now);
      for (const loaded of groupRules) {
        const group = groupOf(loaded.rule.grouping!, subject.node);
        if (!groupsOf.get(loaded)?.add(group)) groupsOf.set(loaded, new Set([group]));
      }
    }
    const judged = new Set<string>();
    for (const [loaded, groups] of groupsOf) {
      for (const group of groups) {
        if (group === undefined) continue;
        const subject = this.#groupSubject(loaded.rule.grouping!, group);
        judged.add(`${loaded.order} ${subject.id}`);
        this.#judge(loaded, subject, "", now);
      }
    }
    for (const subject of this.#groupSubjects.values()) {
      if (subject.open.size > 0) this.#withdraw(subject, ({ order }) => !judged.has(`${order} ${subject.id}`));
    }
  }

  #judgeRules(subject: NodeSubject, rules: readonly LoadedRule[], now: number): void {
    for (const loaded of rules) this.#agenda.wakeRule(loaded);
    if (!this.#agenda.isEmpty) this.#judgeAgenda(subject, now);
  }

  #judgeAgenda(subject: NodeSubject, now: number): void {
    for (const { loaded, instances } of this.#agenda.take()) {
      for (const instance of instances ?? subject.instancesOf(loaded.rule)) this.#judge(loaded, subject, instance, now);
    }
  }

  #judgePending(subject: Subject, now: number): void {
    subject.dueAt = Infinity;
    for (const { loaded, instance, hold } of subject.open.values()) {
      const dueAt = (hold.from ?? Infinity) + loaded.rule.forMs;
      if (dueAt <= now) this.#judge(loaded, subject, instance, now);
      else subject.dueAt = Math.min(subject.dueAt, dueAt);
    }
  }

  /** The facts are read now, though the verdict on them may have to wait its turn. */
  #judge(loaded: LoadedRule, subject: Subject, instance: string, now: number): void {
    const readings = loaded.rule.inputs.map((input) => subject.read(input, instance, now));
    const observation = {
      loaded,
      subject,
      instance,
      readings,
      now,
      confirmedAt: subject.confirmedAt(loaded.rule, now),
    };
    this.#backlog.run(() => (this.#applies(loaded, subject) ? this.#ledger.enter(observation) : undefined));
  }

  #applies(loaded: LoadedRule, subject: Subject): boolean {
    if (!(subject instanceof NodeSubject)) return this.#rules.named(loaded.rule.name) === loaded;
    return subject.assignment.selected.has(loaded) && this.#nodes.get(subject.node.id) === subject;
  }
}
