import type { NodeId } from "../../shared/node.ts";
import { MOST_REPORTS, type Report } from "../../shared/rules/local.ts";
import type { Stored } from "../stored.ts";

/** As many as the gate's config can allow in an hour. */
const MOST_TRIES_A_SERVICE = 100;
const NOTICEABLE_SKEW_MS = 2000;

/** A command that was carried out on a service, whoever asked for it. */
export interface Try {
  key: string;
  service: string;
  by: "agent" | "collector" | "person";
  /** When its outcome was known. Until then it lies ahead, at the end of the time that the effect has to show. */
  endsAt: number;
  /** Its alert has resolved, which can be before the command has answered. */
  helped?: boolean;
}

export interface Pages {
  node: NodeId | undefined;
  tries: Try[];
  reports: Report[];
  /** The collector's time when this was saved, and how far that was ahead of this machine's. */
  savedAt: number;
  skewMs: number;
}

/** What was done to the node's services, and what the collector has yet to hear of. */
export class Logbook {
  /** The keys of reports whose outcome is still to come. They are saved as failed, in case the agent ends first. */
  readonly unfinished = new Set<string>();
  readonly #file: Stored<Pages>;
  readonly #collectorTime: () => number;
  #pages: Pages;
  #correctionMs: number;

  constructor(file: Stored<Pages>, collectorTime: () => number) {
    this.#file = file;
    this.#collectorTime = collectorTime;
    this.#pages = file.read() ?? { node: undefined, tries: [], reports: [], savedAt: 0, skewMs: 0 };
    // A machine without a clock battery may start in the past.
    this.#correctionMs = Math.max(this.#pages.skewMs, this.#pages.savedAt - collectorTime());
  }

  get tries(): readonly Try[] {
    return this.#pages.tries;
  }

  get reports(): readonly Report[] {
    return this.#pages.reports;
  }

  /** The collector's time, also in a run that has not heard from it. */
  now(): number {
    return Math.round(this.#collectorTime() + this.#correctionMs);
  }

  /** Call it while the collector is heard. Says whether the saved difference between the clocks is out of date. */
  trustClock(): boolean {
    this.#correctionMs = 0;
    return Math.abs(this.now() - Date.now() - this.#pages.skewMs) > NOTICEABLE_SKEW_MS;
  }

  /** A copy of a machine does not answer for what the original did. */
  belongTo(node: NodeId): void {
    const isCopy = node !== (this.#pages.node ?? node);
    this.#pages = { ...this.#pages, node, ...(isCopy && { tries: [], reports: [] }) };
    if (isCopy) this.save();
  }

  addTry(entry: Try): void {
    const same = this.#pages.tries.filter(({ service, by }) => service === entry.service && by === entry.by);
    if (same.length >= MOST_TRIES_A_SERVICE) this.dropTry(same[0]!.key);
    this.#pages.tries.push(entry);
  }

  dropTry(key: string): void {
    this.#pages.tries = this.#pages.tries.filter((entry) => entry.key !== key);
  }

  /** When it is full, a refusal goes before the report of anything that was done. */
  addReport(report: Report): void {
    const { reports } = this.#pages;
    reports.push(report);
    if (reports.length <= MOST_REPORTS) return;
    const refusal = reports.findIndex(({ outcome }) => outcome === "refused");
    reports.splice(Math.max(0, refusal), 1);
  }

  dropReports(keys: readonly string[]): void {
    this.#pages.reports = this.#pages.reports.filter(({ key }) => !keys.includes(key));
  }

  /** Says whether it is on disk. */
  save(): boolean {
    const savedAt = this.now();
    return this.#file.write(Object.assign(this.#pages, { savedAt, skewMs: savedAt - Date.now() }));
  }
}
