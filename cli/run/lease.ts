import { setTimeout as pause } from "node:timers/promises";
import type { PlacementJson, Report, RunJson, Wish } from "../../collector/placement/json.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { callCollector, type ClientOptions } from "../client.ts";
import { printRemark } from "../output.ts";

const REPORT_EVERY_MS = 1000;
/** About a minute's worth. */
const MOST_MISSES_UNPLACED = 300;

/** A run's standing with the collector. Reports keep its hosts reserved, and a collector that is away stops nothing. */
export class Lease {
  /** Sent whole each time, so that a lost report costs nothing. */
  readonly report: Report = {};
  /** Gives the progress, when a report is due. */
  progress: (() => Report["progress"]) | undefined;
  readonly #options: ClientOptions;
  readonly #timer: NodeJS.Timeout;
  #sending: Promise<void> | undefined;
  /** How many reports in a row have failed. */
  #misses = 0;

  private constructor(
    options: ClientOptions,
    public run: RunJson,
  ) {
    this.#options = options;
    this.#timer = setInterval(() => void this.#send(), REPORT_EVERY_MS);
  }

  static async begin(options: ClientOptions, program: string, wish: Wish): Promise<Lease> {
    return new Lease(options, await callCollector<RunJson>(options, "/runs", { body: { program, wish } }));
  }

  async placement(stop: AbortSignal): Promise<PlacementJson> {
    for (; !this.run.placement; await this.#send()) {
      if (this.run.endedAt) throw new Refusal(this.run.reason);
      if (this.#misses > MOST_MISSES_UNPLACED) throw new Refusal("the collector stayed away, so no hosts were chosen");
      await pause(250, undefined, { signal: stop });
    }
    this.report.state = "testing";
    return this.run.placement;
  }

  /** Gives the run as it ended, whether or not the collector heard. */
  async end(state: Report["state"], reason?: string): Promise<RunJson> {
    clearInterval(this.#timer);
    await this.#sending;
    Object.assign(this.report, { state, reason: reason?.slice(0, 300) });
    await this.#send();
    return { ...this.run, ...this.report };
  }

  #send(): Promise<void> {
    return (this.#sending ??= this.#exchange().finally(() => (this.#sending = undefined)));
  }

  async #exchange(): Promise<void> {
    this.report.progress = this.progress?.();
    try {
      const call = { method: "PUT", body: this.report, patienceMs: 10_000, quiet: true } as const;
      this.run = await callCollector<RunJson>(this.#options, `/runs/${this.run.id}`, call);
      this.#misses = 0;
    } catch (error) {
      if (this.#misses++ === 0) printRemark(`Going on without the collector for now: ${messageOf(error)}`);
    }
  }
}
