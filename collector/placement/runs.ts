import { EventEmitter } from "node:events";
import { Refusal } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import type { Report, RunJson, Wish } from "./json.ts";

/** Counted in ticks and not by the clock, so that a collector that was stalled or stopped ends no lease for that. */
export const LEASE_SECONDS = 30;
const MOST_OPEN = 200;
const MOST_KEPT = 500;
const ENDINGS = { succeeded: "succeeded", failed: "failed", cancelled: "was cancelled", lost: "was lost" };

const isEnding = (state: string): state is keyof typeof ENDINGS => state in ENDINGS;

/** The runs, and the hosts that each holds for as long as its command keeps reporting. */
export class Runs extends EventEmitter<{ reserved: [] }> {
  readonly #core: Core;
  readonly #runs = new Map<number, RunJson>();
  /** The seconds that are left to each open run. */
  readonly #leases = new Map<RunJson, number>();

  constructor(core: Core) {
    super();
    this.#core = core;
    core.database.migrate("runs", ["CREATE TABLE runs (id INTEGER PRIMARY KEY, run TEXT NOT NULL) STRICT"]);
    for (const row of core.database.all<{ run: string }>("SELECT run FROM runs ORDER BY id")) {
      const run = JSON.parse(row.run) as RunJson;
      this.#runs.set(run.id, run);
      if (!run.endedAt) this.#leases.set(run, LEASE_SECONDS);
    }
  }

  open(): RunJson[] {
    return [...this.#leases.keys()];
  }

  /** The open runs and then the others, the latest first. */
  list(limit: number): RunJson[] {
    const all = [...this.#runs.values()].reverse();
    return all.sort((a, b) => Number(!b.endedAt) - Number(!a.endedAt)).slice(0, limit);
  }

  holders(): Map<string, RunJson> {
    return new Map(this.open().flatMap((run) => run.reserved.map((host) => [host, run])));
  }

  begin(program: string, wish: Wish, actor: string): RunJson {
    if (this.#leases.size >= MOST_OPEN) throw new Refusal(`${MOST_OPEN} runs are open already; wait for one to end`);
    const id = Math.max(0, ...this.#runs.keys()) + 1;
    const startedAt = new Date().toISOString();
    const run: RunJson = { id, program, actor, wish, state: "placing", reserved: [], startedAt };
    this.#core.database.writeOrRefuse(() => this.#store(run));
    this.#runs.set(id, run);
    this.#leases.set(run, LEASE_SECONDS);
    this.#core.events.record({ kind: "run", actor, message: `${actor} began run ${id}, of ${program}` });
    for (const old of this.#runs.values()) {
      if (this.#runs.size <= MOST_KEPT) break;
      if (!old.endedAt) continue;
      this.#runs.delete(old.id);
      this.#core.database.writeSoon(`run ${old.id}`, () =>
        this.#core.database.run("DELETE FROM runs WHERE id = ?", old.id),
      );
    }
    return run;
  }

  /** Takes in what the command says, and renews its lease. */
  report(id: number, report: Report, actor: string): RunJson {
    const run = this.#runs.get(id);
    if (!run) throw new Refusal(`there is no run ${id}`);
    if (run.actor !== actor) throw new Refusal(`run ${id} is ${run.actor}'s, and only they can report on it`);
    if (run.endedAt && (run.state !== "lost" || !report.state)) return run;
    const { state = run.state, chosen = run.chosen } = report;
    const sets = run.placement?.candidates ?? [];
    if (chosen === undefined ? state === "running" : !sets[chosen]) {
      throw new Refusal(`run ${id} has no such candidate; "chosen" must be the index of one`);
    }
    if (state === "testing" && sets.length === 0) throw new Refusal(`run ${id} has no hosts yet`);
    const wanted = new Set((chosen === undefined ? sets : [sets[chosen]!]).flatMap(({ hosts }) => hosts));
    // A command that was only out of reach gets back what no other run has taken since.
    const holders = this.holders();
    const reserved = sets.length > 0 ? [...wanted].filter((host) => (holders.get(host) ?? run) === run) : run.reserved;
    if (run.endedAt) Object.assign(run, { endedAt: undefined, reason: undefined });
    this.#leases.set(run, LEASE_SECONDS);
    this.change(run, { ...report, reserved }, actor);
    return run;
  }

  /** Progress alone is not stored, as the next report brings it again. */
  change(run: RunJson, changes: Partial<RunJson>, actor?: string): void {
    if (run.endedAt) return;
    const [before, held] = [JSON.stringify({ ...run, progress: undefined }), run.reserved.join()];
    Object.assign(run, changes);
    if (isEnding(run.state)) {
      Object.assign(run, { reserved: [], endedAt: new Date().toISOString() });
      this.#leases.delete(run);
      const message = `Run ${run.id}, of ${run.program}, ${ENDINGS[run.state]}${run.reason ? `: ${run.reason}` : ""}`;
      this.#core.events.record({ kind: "run", actor, message });
    }
    if (before === JSON.stringify({ ...run, progress: undefined })) return;
    this.#core.database.writeSoon(`run ${run.id}`, () => this.#store(run));
    if (held === run.reserved.join()) return;
    this.#core.database.flush();
    this.emit("reserved");
  }

  /** Call it once a second. */
  tick(): void {
    for (const [run, left] of this.#leases) {
      if (left > 1) this.#leases.set(run, left - 1);
      else this.change(run, { state: "lost", reason: `its command has not been heard from for ${LEASE_SECONDS}s` });
    }
  }

  #store(run: RunJson): void {
    this.#core.database.run("REPLACE INTO runs VALUES (?, ?)", run.id, JSON.stringify(run));
  }
}
