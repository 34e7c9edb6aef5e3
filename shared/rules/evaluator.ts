import type { Alert } from "../alert.ts";
import type { Footprint } from "../footprint.ts";
import { NodeMap } from "../node-map.ts";
import type { NodeId, NodeState } from "../node.ts";
import type { Sample } from "../series.ts";
import { Agenda } from "./agenda.ts";
import { Backlog } from "./backlog.ts";
import { Docket, isQuiet } from "./docket.ts";
import type { RuleNode } from "./facts.ts";
import type { Waker } from "./feed.ts";
import { GroupSubjects } from "./group-subjects.ts";
import { Groups } from "./groups.ts";
import { alertKey, Ledger, type AlertSink } from "./ledger.ts";
import { NodeSubject } from "./node-subject.ts";
import { RuleSet, type Assignment, type Selects } from "./rule-set.ts";
import type { Rule } from "./rule.ts";
import type { Subject } from "./subject.ts";
import type { Binder, LoadedRule } from "./wiring.ts";

/** In these states a node's last samples, however recent, no longer speak for it. */
export const UNHEARD: ReadonlySet<NodeState> = new Set(["silent", "down", "unknown", "off"]);

/** How many verdicts, and how many subjects' alerts, a reload works on before it lets the event loop turn. */
const VERDICTS_PER_LOT = 1000;
const SUBJECTS_PER_LOT = 100;
const NOBODY: Waker = { wake() {} };

export interface EvaluatorOptions {
  sink: AlertSink;
  selects: Selects;
  /** The Unix ms of a time on the evaluator's monotonic clock. */
  unixTime(now: number): number;
  onError(error: unknown): void;
  /** Told of a node whose feeds are new, and so may have windows that history could fill. */
  onRewired?(subject: NodeSubject): void;
  /** Asked between the lots of a reload. It can give a promise, to let the event loop turn. */
  breathe?(): Promise<void> | undefined;
  bind?: Binder;
}

/** Judges rules for nodes as their samples arrive. It has no clock of its own, so it serves replays and tests too. */
export class Evaluator {
  readonly #options: EvaluatorOptions;
  readonly #nodes = new NodeMap<NodeSubject>();
  readonly #groups = new Groups();
  readonly #groupSubjects = new GroupSubjects(this.#groups);
  readonly #agenda = new Agenda();
  readonly #ledger: Ledger;
  readonly #backlog: Backlog;
  readonly #docket: Docket;
  #rules: RuleSet;
  /** The time of the latest samples. */
  #latest = -Infinity;

  constructor(options: EvaluatorOptions) {
    this.#options = options;
    this.#ledger = new Ledger(options.sink, (now) => options.unixTime(now));
    this.#backlog = new Backlog((error) => options.onError(error));
    this.#docket = new Docket(this.#ledger, this.#backlog, (loaded, subject) => this.#applies(loaded, subject));
    this.#rules = new RuleSet([], options.selects);
  }

  /** Resolves when the sink has heard all that follows from the calls so far. There is none if it already has. */
  get settling(): Promise<void> | undefined {
    return this.#backlog.draining;
  }

  subjectFor(rule: Rule, id: NodeId): Subject | undefined {
    const subject = this.#nodes.get(id);
    if (!subject || !rule.grouping) return subject;
    return this.#groupSubjects.of(rule.grouping, subject.node);
  }

  /** Pass the same object for a rule that has not changed, and it is not judged again. */
  setRules(rules: readonly Rule[], now: number): void {
    const next = (this.#rules = new RuleSet(rules, this.#options.selects, this.#options.bind, this.#rules));
    this.#groups.setRules(next.loaded);
    this.#backlog.run(() => this.#handOver([...this.#ledger.subjects], next));
    const added = Array.from(this.#nodes.values(), (subject) => ({ subject, before: this.#assign(subject) }));
    this.#backlog.run(() => this.#groups.count(now));
    // In lots, so that no more than one lot's questions wait for the engine at a time.
    const lot = Math.ceil(VERDICTS_PER_LOT / Math.max(1, rules.length));
    const judgeLot = (): Promise<void> | undefined => {
      const present = Math.max(now, this.#latest);
      for (const { subject, before } of added.splice(-lot)) this.#judgeNew(subject, before, present);
      this.#backlog.run(added.length > 0 ? judgeLot : () => this.#judgeGroups(Math.max(now, this.#latest)));
      return added.length > 0 ? this.#options.breathe?.() : undefined;
    };
    this.#backlog.run(judgeLot);
  }

  /** Takes in a node that is new, or whose state, labels or other facts have changed. It keeps the object. */
  update(node: RuleNode, now: number): void {
    const subject = this.#subjectOf(node);
    const before = this.#assign(subject);
    if (UNHEARD.has(node.state)) this.#expire(subject, Infinity);
    for (const loaded of subject.assignment.onNodeFacts) this.#agenda.wakeRule(loaded);
    this.#judgeNew(subject, before, now);
  }

  remove(id: NodeId): void {
    const subject = this.#nodes.get(id);
    if (!subject) return;
    this.#nodes.delete(id);
    this.#groups.enrol(subject, []);
    this.#docket.withdraw(subject, () => true);
  }

  observe(id: NodeId, samples: readonly Sample[], now: number): void {
    const subject = this.#nodes.get(id);
    if (!subject) return;
    this.#latest = now;
    if (now > subject.staleAt) this.#judgeStale(subject, now);
    if (subject.take(samples, now, this.#agenda)) this.#options.onRewired?.(subject);
    this.#judgeAgenda(subject, now);
    if (now >= subject.dueAt) this.#docket.judgeRipe(subject, now);
  }

  mark(id: NodeId, footprint: Footprint): void {
    const subject = this.#nodes.get(id);
    const feeds = subject?.feeds ?? [];
    const last = feeds.at(-1);
    footprint.add(subject, feeds, ...feeds, last?.state);
    // The feeds are packed into one array. Few samples reach the rings that follow them.
    if (last) footprint.addNumbers(last.state, last.at + last.wiring.size);
  }

  /** Notices stale data, ripe holds and the state of groups. Call it about once a second. */
  tick(now: number): void {
    for (const subject of this.#nodes.values()) if (now > subject.staleAt) this.#judgeStale(subject, now);
    this.#backlog.run(() => this.#groups.count(now));
    this.#backlog.run(() => {
      this.#judgeGroups(now);
      this.#docket.review(now);
    });
  }

  /** Gives present values to the messages of firing alerts that have stood for this long. */
  reword(ageMs: number, now: number): void {
    this.#backlog.run(() => this.#docket.reword(ageMs, now));
  }

  /** Takes in nodes, unjudged, with their alerts from before a restart. Returns the alerts that no rule stands behind. */
  resume(nodes: readonly RuleNode[], alerts: readonly Alert[], holds: Record<string, number>, now: number): Alert[] {
    for (const node of nodes) this.#subjectOf(node);
    return alerts.filter((alert) => {
      const loaded = this.#rules.named(alert.rule);
      if (!loaded) return true;
      const { grouping, param } = loaded.rule;
      const subject = grouping
        ? this.#groupSubjects.of(grouping, { domain: alert.domain ?? "", labels: alert.instance })
        : this.#nodes.get(alert.node ?? NaN);
      const instance = (param && alert.instance[param]) ?? "";
      if (!subject || !this.#applies(loaded, subject) || alertKey(loaded.rule, subject, instance) !== alert.key)
        return true;
      this.#ledger.restore({ loaded, subject, instance, now }, alert, holds[alert.key]);
      return false;
    });
  }

  /** The nodes that a rule selects. */
  selectedBy(name: string): NodeSubject[] {
    const loaded = this.#rules.named(name);
    return [...this.#nodes.values()].filter(({ assignment }) => loaded && assignment.selected.has(loaded));
  }

  holds(now: number): Record<string, number> {
    return this.#ledger.holds(now);
  }

  /** One job, so that no verdict meets an alert that still has its old rule. */
  #handOver(subjects: Subject[], rules: RuleSet): Promise<void> | undefined {
    while (subjects.length > 0) {
      this.#ledger.handOver(subjects.splice(0, SUBJECTS_PER_LOT), (name) => rules.named(name));
      const breath = subjects.length > 0 ? this.#options.breathe?.() : undefined;
      if (breath) return breath.then(() => this.#handOver(subjects, rules));
    }
    return undefined;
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

  /** Gives a node the rules that select it now, and returns what it had. */
  #assign(subject: NodeSubject): Assignment {
    const before = subject.assignment;
    const assignment = this.#rules.assignmentOf(subject.node);
    if (assignment === before) return before;
    subject.assignment = assignment;
    this.#groups.enrol(subject, assignment.countsTowards);
    this.#docket.withdraw(subject, (loaded) => !assignment.selected.has(loaded));
    return before;
  }

  #expire(subject: NodeSubject, now: number): void {
    // Losing data can change an alert, but never raise one.
    subject.expire(now, isQuiet(subject) ? NOBODY : this.#agenda);
  }

  #judgeStale(subject: NodeSubject, now: number): void {
    this.#expire(subject, now);
    this.#judgeAgenda(subject, now);
  }

  /** Judges the agenda, and the rules that a node did not have before. */
  #judgeNew(subject: NodeSubject, before: Assignment, now: number): void {
    if (before !== subject.assignment) {
      this.#options.onRewired?.(subject);
      for (const loaded of subject.profile.rules) if (!before.selected.has(loaded)) this.#agenda.wakeRule(loaded);
    }
    this.#judgeAgenda(subject, now);
  }

  #judgeGroups(now: number): void {
    if (this.#groups.isEmpty) return;
    for (const subject of this.#nodes.values()) {
      for (const loaded of subject.assignment.onGroupFacts) this.#agenda.wakeRule(loaded);
      this.#judgeAgenda(subject, now);
    }
    this.#groupSubjects.judge(this.#nodes.values(), this.#docket, now);
  }

  #judgeAgenda(subject: NodeSubject, now: number): void {
    if (this.#agenda.isEmpty) return;
    for (const { loaded, all, instances } of this.#agenda.take()) {
      const woken = all ? subject.instancesOf(loaded.rule, instances) : instances!;
      for (const instance of woken) this.#docket.judge(loaded, subject, instance, now);
    }
  }

  #applies(loaded: LoadedRule, subject: Subject): boolean {
    if (!(subject instanceof NodeSubject)) return this.#rules.named(loaded.rule.name) === loaded;
    return subject.assignment.selected.has(loaded) && this.#nodes.get(subject.node.id) === subject;
  }
}
