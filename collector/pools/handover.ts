import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import { unitsIn, type Standing, type Survey, type WorkloadManager } from "../workloads/workload.ts";
import type { Delay } from "./cordon-line.ts";
import type { Sight } from "./load.ts";
import { isClosed, nextMove, UNNEEDED, type Move, type Wish } from "./moves.ts";
import type { PoolStore } from "./store.ts";

export const WORKLOADS_RULE = "wakeherd.workload-manager";
const SURVEY_EVERY_MS = 10_000;
const CALL_WITHIN_MS = 30_000;
/** After a start, a built-in manager cannot answer until agents have found the collector again. */
const WARM_UP_MS = 120_000;
const CALLS_AT_ONCE = 8;
/** A built-in manager answers at once and each cordon is a commit, so thousands in a row would hold up heartbeats. */
const CALLS_PER_TURN = 4;

export interface HandoverParts {
  core: Core;
  store: PoolStore;
  manager: WorkloadManager;
  /** The pool whose config names the manager. A built-in one has none. */
  pool: string | undefined;
  nodes(): readonly string[];
  /** A node without a wish is left as it is. */
  wishOf(node: string): Wish | undefined;
}

/** What a manager said before it fell silent still bars and keeps nodes, but asks for none. */
function withoutDemands({ nodes }: Survey): Survey {
  const standings = [...nodes].map(([node, standing]) => [node, { ...standing, wants: undefined }] as const);
  return { nodes: new Map(standings), waiting: [] };
}

/** A batch job or an MPI run, which nobody starts again. */
function jobOn(standing: Standing | undefined): Delay | undefined {
  return standing?.work.find(({ pin }) => pin?.code === "job" || pin?.code === "reservation")?.pin;
}

/** Brings nodes to the wished state in one workload manager, and says what they still wait for. */
export class Handover implements Sight {
  readonly by = this;
  readonly alertKey: string;
  /** As last heard, which may be long ago if there is a `fault`. */
  survey: Survey = { nodes: new Map(), waiting: [] };
  /** Whether the manager has been asked yet, with or without success. */
  asked = false;
  fault: string | undefined;
  readonly #parts: HandoverParts;
  readonly #name: string;
  /** Under which its cordons are stored. */
  readonly #key: string;
  readonly #stop: AbortSignal;
  /** What nodes were told since the last survey. */
  readonly #told = new Map<string, Move>();
  readonly #drainedAt = new Map<string, number>();
  readonly #refusals = new Map<string, string>();
  #now = 0;
  #startedAt: number | undefined;
  #roundAt = -Infinity;
  #isRunning = false;

  constructor(parts: HandoverParts, stop: AbortSignal) {
    const { pool, manager } = (this.#parts = parts);
    this.#stop = stop;
    this.#name = manager.name;
    this.#key = pool === undefined ? manager.name : "";
    this.alertKey = `${WORKLOADS_RULE}|${pool ?? `built in|${manager.name}`}`;
  }

  lookAgain(): void {
    this.#roundAt = -Infinity;
  }

  /** Whether the node is out of service by the word of somebody other than Wakeherd. */
  isWithheld(node: string): boolean {
    const state = this.survey.nodes.get(node)?.state ?? "enabled";
    return state === "withheld" || (state === "disabled" && !this.#parts.store.hasDisabled(this.#key, node));
  }

  /** Only the manager's own answer shows that a wish has come true. */
  delay(node: string, wish: Wish): Delay | undefined {
    const name = this.#name;
    if (!this.asked) return { code: "no-manager", reason: `${name} has not answered yet` };
    const fault = this.fault ?? this.#refusals.get(node);
    const standing = this.survey.nodes.get(node);
    const job = wish.state === "jobless" ? jobOn(standing) : undefined;
    // A person who asks for no drain gets past a manager that fails, but not past the last job that it told of.
    if (fault) return wish.state === "jobless" ? job : { code: "no-manager", reason: `${name} fails: ${fault}` };
    if (!standing) {
      // A pool's own manager should know each of its nodes, so its silence does not show that one is empty.
      const isMissed = this.#parts.pool !== undefined && wish.state === "drained";
      return isMissed ? { code: "unlisted", reason: `${name} does not know it` } : undefined;
    }
    if (wish.state === "enabled") {
      if (this.isWithheld(node)) {
        return {
          code: "disabled",
          reason: `an administrator has disabled it in ${name}; undo that there`,
          final: true,
        };
      }
      const isOpening = this.#told.has(node) || this.#move(node) === "uncordon";
      return isOpening ? { code: "uncordoning", reason: `it is being enabled in ${name}` } : undefined;
    }
    if (!isClosed(standing, wish) || (this.#told.get(node) ?? "drain") !== "drain") {
      return { code: "cordoning", reason: `it is being cordoned in ${name}` };
    }
    return wish.state === "drained" ? this.#workLeft(standing) : job;
  }

  /** Asks how things stand and acts on the wishes, if that is due. One round runs at a time, so no answer overtakes a change. */
  round(now: number): Promise<void> | undefined {
    this.#now = now;
    this.#startedAt ??= now;
    // The clock may also have been set back.
    if (this.#isRunning || (Math.abs(now - this.#roundAt) < SURVEY_EVERY_MS && !this.#hasWork())) return undefined;
    this.#roundAt = now;
    this.#isRunning = true;
    return this.#run().finally(() => (this.#isRunning = false));
  }

  #workLeft({ work, waitsFor }: Standing): Delay | undefined {
    const [first] = work;
    if (!first) return undefined;
    const { pin } = work.find((each) => each.pin) ?? {};
    const others = unitsIn(work) - 1;
    const left = `${this.#name} still has ${first.name}${others > 0 ? ` and ${others} more` : ""} on it`;
    return { code: pin?.code ?? "draining", reason: waitsFor ?? pin?.reason ?? left };
  }

  /** Whether a round would change something that has not just been refused. */
  #hasWork(): boolean {
    if (this.fault) return false;
    for (const node of this.survey.nodes.keys()) if (this.#move(node) && !this.#refusals.has(node)) return true;
    return false;
  }

  async #run(): Promise<void> {
    const { core, pool } = this.#parts;
    if (await this.#look()) {
      const queue = this.survey.nodes.keys();
      const work = async (): Promise<void> => {
        let calls = 0;
        for (const node of queue) {
          const move = this.#stop.aborted ? undefined : this.#move(node);
          if (move) await this.#tell(node, move);
          else this.#refusals.delete(node);
          if (move && ++calls % CALLS_PER_TURN === 0) await nextTurn();
        }
      };
      await Promise.all(Array.from({ length: CALLS_AT_ONCE }, work));
      if (this.#told.size > 0) await this.#look();
    }
    if (this.#stop.aborted) return;
    const [fault] = this.fault ? [this.fault] : this.#refusals.values();
    if (!fault) return core.alerts.end(this.alertKey, "resolved");
    if (pool === undefined && Math.abs(this.#now - this.#startedAt!) < WARM_UP_MS) return;
    const message = `The workload manager ${pool === undefined ? `"${this.#name}"` : `of the pool ${pool}`} fails: ${fault}`;
    core.alerts.raise({ key: this.alertKey, rule: WORKLOADS_RULE, level: "alarm", message });
  }

  /** A manager that ignores the signal is given up on all the same. */
  async #call<Result>(call: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#stop.throwIfAborted();
    const limit = new AbortController();
    const givenUp = new Promise<never>((_, reject) =>
      limit.signal.addEventListener("abort", () => reject(limit.signal.reason as Error)),
    );
    const abort = (): void => limit.abort();
    const timer = setTimeout(() => limit.abort(new Error("it gave no answer within 30s")), CALL_WITHIN_MS);
    this.#stop.addEventListener("abort", abort);
    try {
      return await Promise.race([call(limit.signal), givenUp]);
    } finally {
      clearTimeout(timer);
      this.#stop.removeEventListener("abort", abort);
    }
  }

  async #look(): Promise<boolean> {
    const { manager, store } = this.#parts;
    try {
      const survey = await this.#call((signal) => manager.survey(this.#parts.nodes(), signal));
      if (this.#stop.aborted) return false;
      for (const [node, { state, note }] of survey.nodes) {
        // Whoever disables it next is not Wakeherd, unless it says so again.
        if (state !== "disabled") store.release(this.#key, node);
        // A database that was restored lacks the later cordons. A person's is not taken up, or the pool would lift it.
        else if (note === UNNEEDED.reason && !store.hasDisabled(this.#key, node)) store.claim(this.#key, node);
        if (state === "enabled") this.#drainedAt.delete(node);
      }
      for (const node of this.#refusals.keys()) if (!survey.nodes.has(node)) this.#refusals.delete(node);
      this.survey = survey;
      this.fault = undefined;
      for (const [node, move] of this.#told) {
        // A command that succeeds and changes nothing would otherwise be repeated without a pause.
        if (move !== "drain" && move === this.#move(node) && !this.#refusals.has(node)) {
          this.#refusals.set(node, `${node} is still ${survey.nodes.get(node)!.state} after the call to change that`);
        }
      }
      this.#told.clear();
    } catch (error) {
      this.fault = messageOf(error);
      this.survey = withoutDemands(this.survey);
    }
    this.asked = true;
    return !this.fault;
  }

  #move(node: string): Move | undefined {
    const { store } = this.#parts;
    const standing = this.survey.nodes.get(node);
    const drainedAt = this.#drainedAt.get(node);
    const drainedMs = drainedAt === undefined ? undefined : Math.abs(this.#now - drainedAt);
    return standing && nextMove(standing, this.#parts.wishOf(node), store.hasDisabled(this.#key, node), drainedMs);
  }

  async #tell(node: string, move: Move): Promise<void> {
    const { core, store, manager, pool } = this.#parts;
    const reason = this.#parts.wishOf(node)?.reason ?? "";
    this.#told.set(node, move);
    try {
      // On disk first: after a crash, a disabled node without the mark would count as an administrator's for good.
      if (move === "cordon") store.claim(this.#key, node);
      await this.#call((signal) =>
        move === "cordon" ? manager.cordon(node, reason, signal) : manager[move](node, signal),
      );
      const isRepeat = this.#refusals.delete(node);
      if (move === "drain") this.#drainedAt.set(node, this.#now);
      else if (pool !== undefined && !isRepeat && !this.#stop.aborted) {
        const message = `${node} was ${move === "cordon" ? "disabled" : "enabled"} in the workload manager of ${pool}`;
        core.events.record({ kind: "pool", node: core.fleet.named(node)?.id, message });
      }
    } catch (error) {
      this.#refusals.set(node, `${node}: ${messageOf(error)}`);
    }
  }
}
