import type { NodeId } from "../../shared/node.ts";
import type { Job } from "./job.ts";

/** The open jobs, oldest first, and which of them need a decision. An event wakes only those that it can affect. */
export class Jobs {
  readonly #all = new Set<Job>();
  readonly #byNode = new Map<NodeId, Set<Job>>();
  readonly #byAlert = new Map<string, Job>();
  readonly #due = new Set<Job>();
  /** Those that wait for a place in flight, in the order of their coming. */
  readonly #queued = new Set<Job>();
  /** A person does not wait behind thousands of automatic actions. */
  readonly #queuedPeople = new Set<Job>();
  readonly #overBudget = new Set<Job>();
  readonly #staggered = new Set<Job>();
  /** How many have had their turn among the due. */
  #taken = 0;

  get size(): number {
    return this.#all.size;
  }

  all(): Iterable<Job> {
    return this.#all;
  }

  on(node: NodeId): Iterable<Job> {
    return this.#byNode.get(node) ?? [];
  }

  hasAnyOn(node: NodeId): boolean {
    return this.#byNode.has(node);
  }

  /** The job of an alert's present episode. */
  ofAlert(key: string): Job | undefined {
    const job = this.#byAlert.get(key);
    return job?.cause?.ended ? undefined : job;
  }

  add(job: Job): void {
    this.#all.add(job);
    this.#byNode.set(job.node, (this.#byNode.get(job.node) ?? new Set<Job>()).add(job));
    if (job.cause && !job.cause.ended) this.#byAlert.set(job.cause.key, job);
    this.#due.add(job);
  }

  remove(job: Job): void {
    const siblings = this.#byNode.get(job.node)!;
    for (const set of [
      this.#all,
      siblings,
      this.#due,
      this.#queued,
      this.#queuedPeople,
      this.#overBudget,
      this.#staggered,
    ])
      set.delete(job);
    if (siblings.size === 0) this.#byNode.delete(job.node);
    if (job.cause && this.#byAlert.get(job.cause.key) === job) this.#byAlert.delete(job.cause.key);
  }

  wake(jobs: Iterable<Job>): void {
    for (const job of jobs) this.#due.add(job);
  }

  /** Gives a test of whether all that are due now have had their turn, whatever has been woken since. */
  mark(): () => boolean {
    const last = this.#taken + this.#due.size;
    return () => this.#taken >= last || this.#due.size === 0;
  }

  staggered(): Iterable<Job> {
    return this.#staggered;
  }

  wakeOverBudget(): void {
    this.wake(this.#overBudget);
  }

  /** Those that wait for a budget come first, so that one node's second try never goes before another's first. */
  wakeAll(): void {
    this.wakeOverBudget();
    this.wake(this.#all);
  }

  /** Files a job that has just been decided on under what it waits for. */
  file(job: Job): void {
    const code = job.flight ? undefined : job.entry?.code;
    const queue = job.person ? this.#queuedPeople : this.#queued;
    const place = code === "queued" ? queue : code === "budget" ? this.#overBudget : undefined;
    if (code === "stagger") this.#staggered.add(job);
    else this.#staggered.delete(job);
    for (const set of [this.#queuedPeople, this.#queued, this.#overBudget]) if (set !== place) set.delete(job);
    place?.add(job);
  }

  /** The jobs to decide on, those that are woken meanwhile included. While there is room, the queue goes first. */
  *due(hasRoom: () => boolean): Generator<Job> {
    const lines = [this.#queuedPeople, this.#queued, this.#due].map((set) => ({ set, cursor: set.values() }));
    for (;;) {
      const line = lines.find(({ set }) => set.size > 0 && (set === this.#due || hasRoom()));
      if (!line) return;
      const job = line.cursor.next().value!;
      line.set.delete(job);
      if (line.set === this.#due) this.#taken++;
      yield job;
    }
  }
}
