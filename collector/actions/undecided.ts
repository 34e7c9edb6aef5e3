import type { AnyAction } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import { lotsOf } from "../lots.ts";
import { personsJob, type Job, type Person } from "./job.ts";
import { Effects, Turn } from "./turn.ts";
import { savedAs, type Save, type Saved } from "./world.ts";

export interface Asking {
  action: AnyAction;
  person: Person;
  /** Unix ms. */
  wall: number;
}

/** With a code, a job counts as one that already waits, and is not refused while its node has yet to reconnect. */
const INTERRUPTED = { code: "interrupted", reason: "the collector restarted" };

type Brief = [id: string, node: NodeId, nodeName: string, entry: string];

/** Some of a request's jobs. It is stored as it stands when the disk's turn comes. */
class Lot {
  readonly key: string;
  readonly asking: Asking;
  readonly briefs: Map<string, Brief>;

  constructor(key: string, asking: Asking, briefs: readonly Brief[]) {
    this.key = key;
    this.asking = asking;
    this.briefs = new Map(briefs.map((brief) => [brief[0], brief]));
  }

  toJSON(): StoredLot {
    return { ...this.asking, briefs: [...this.briefs.values()] };
  }
}

type StoredLot = Asking & { briefs: Brief[] };

/**
 * The jobs of people's requests that the gate has yet to look at. A large request is decided and stored over several
 * turns, so all of it is first stored here in brief, and a crash cannot leave it carried out in part.
 */
export class Undecided {
  /** By the ids of their jobs. */
  readonly #lots = new Map<string, Lot>();
  readonly #approved = new Set<string>();
  readonly #save: Save;

  constructor(save: Save) {
    this.#save = save;
  }

  get isEmpty(): boolean {
    return this.#lots.size === 0 && this.#approved.size === 0;
  }

  /** Each job has its log entry. */
  add(asking: Asking, jobs: readonly Job[]): void {
    for (const some of lotsOf(jobs)) {
      const briefs = some.map(({ id, node, nodeName, entry }): Brief => [id, node, nodeName, entry!.id]);
      const lot = this.#list(new Lot(`undecided ${some[0]!.id}`, asking, briefs));
      this.#save(lot.key, lot);
    }
  }

  /** Proposals are stored in full already. */
  addApproved({ id }: Job): void {
    this.#approved.add(id);
  }

  remove({ id }: Job): void {
    this.#approved.delete(id);
    const lot = this.#lots.get(id);
    if (!lot) return;
    this.#lots.delete(id);
    lot.briefs.delete(id);
    this.#save(lot.key, lot.briefs.size > 0 ? lot : undefined);
  }

  /** The jobs that an earlier run left. One that was rejected meanwhile is stored in full, and is not among them. */
  *restore(saved: Saved): Generator<Job> {
    for (const [name, { briefs, ...asking }] of savedAs<StoredLot>(saved, "undecided")) {
      this.#list(new Lot(`undecided ${name}`, asking, briefs));
      for (const [id, node, nodeName, entry] of briefs) {
        if (saved.has(`job ${id}`)) continue;
        const job = personsJob(id, { id: node, name: nodeName }, asking.action, asking.person);
        const turn = new Turn({ now: 0, wall: asking.wall }, new Effects(), () => entry);
        job.entry = { ...turn.newEntry(job, asking.action), ...INTERRUPTED };
        yield job;
      }
    }
  }

  #list(lot: Lot): Lot {
    for (const id of lot.briefs.keys()) this.#lots.set(id, lot);
    return lot;
  }
}
