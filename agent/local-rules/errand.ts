import { join } from "node:path";
import { messageOf } from "../../shared/refusal.ts";
import { MOST_REPORTS_A_NOTE, type Mandate, type NoteToAgent, type NoteToCollector } from "../../shared/rules/local.ts";
import type { Sample } from "../../shared/series.ts";
import type { Errand, ErrandContext } from "../errands.ts";
import type { Duties } from "../duties.ts";
import { Logbook, type Pages } from "./logbook.ts";
import type { Mender } from "./mender.ts";
import { patienceFor } from "./objection.ts";
import { screened } from "./screen.ts";
import { Stored } from "../stored.ts";

const REPORT_AGAIN_MS = 30_000;

type Context = Pick<ErrandContext, "dataDir" | "duties" | "log" | "tell" | "collectorTime">;

interface Held {
  digest: string;
  mandate: Mandate;
}

/** Keeps the rules that the collector hands over, and sends it the reports of what came of them. */
export class LocalRules implements Errand {
  /** Resolves when the rules that it holds are being judged. */
  loading: Promise<void> | undefined;
  readonly #context: Context;
  readonly #file: Stored<Held>;
  readonly #book: Logbook;
  readonly #bookFile: Stored<Pages>;
  #held: Held | undefined;
  #mender: Mender | undefined;
  #heardAt = performance.now();
  /** Never, until a collector has said which node this is. */
  #reportAt = Infinity;
  #closed = false;

  constructor(context: Context) {
    const { dataDir, log } = (this.#context = context);
    this.#file = new Stored(join(dataDir, "local-rules.json"), log);
    this.#bookFile = new Stored(join(dataDir, "local-actions.json"), log);
    this.#book = new Logbook(this.#bookFile, () => context.collectorTime());
    this.#held = this.#file.read();
    this.#apply();
  }

  receive(message: unknown): void {
    const note = message as NoteToAgent;
    this.#heardAt = performance.now();
    this.#mender?.heard();
    if ("taken" in note) {
      this.#book.dropReports(note.taken);
      this.#book.save();
    } else {
      const { node, digest, mandate } = note;
      this.#book.belongTo(node);
      if (digest !== (this.#held?.digest ?? "")) {
        // Rules that are known to be out of date are dropped at once, in case the new ones never arrive.
        this.#hold(mandate && { digest, mandate });
        if (digest && !mandate) this.#tell({ wantsMandate: true });
      }
    }
    this.#report();
  }

  observe(samples: readonly Sample[], now: number, connected: boolean): void {
    this.#file.retry(now);
    this.#bookFile.retry(now);
    if (connected) {
      this.#heardAt = now;
      if (this.#book.trustClock() && this.#held) this.#book.save();
      if (now >= this.#reportAt) this.#report();
    }
    this.#mender?.observe(samples, now, now - this.#heardAt);
  }

  screen(execute: Duties["execute"]): Duties["execute"] {
    return screened(execute, {
      book: this.#book,
      patienceFor: (service) => patienceFor(service, this.#context.duties.offer, this.#held?.mandate),
      changed: () => {
        if (this.#held) this.#book.save();
      },
    });
  }

  close(): void {
    this.#closed = true;
    this.#mender?.close();
  }

  #hold(held: Held | undefined): void {
    const count = held?.mandate.rules.length ?? 0;
    if (count !== (this.#held?.mandate.rules.length ?? 0)) this.#context.log.info(`local rules in force: ${count}`);
    this.#held = held;
    this.#apply();
    if (this.#file.replace(held) && held) this.#book.save();
  }

  #apply(): void {
    this.#mender?.setMandate(this.#held?.mandate, performance.now());
    if (!this.#held) return;
    this.loading ??= import("./mender.ts")
      .then(({ Mender }) => {
        if (this.#closed) return;
        this.#mender = new Mender(this.#context, this.#book, () => this.#reportAt === Infinity || this.#report());
        this.#apply();
      })
      .catch((error: unknown) => this.#context.log.error(`cannot apply the local rules: ${messageOf(error)}`));
  }

  #report(): void {
    this.#reportAt = performance.now() + REPORT_AGAIN_MS;
    const reports = this.#book.reports.filter(({ key }) => !this.#book.unfinished.has(key));
    if (reports.length > 0) this.#tell({ reports: reports.slice(0, MOST_REPORTS_A_NOTE) });
  }

  #tell(note: NoteToCollector): void {
    this.#context.tell(note);
  }
}
