import type { Labels } from "../../shared/node.ts";
import type { RemoteConfig } from "./config.ts";
import { described, Endpoint } from "./endpoint.ts";

const FORM = { "content-type": "application/x-www-form-urlencoded" };

/** A series as the Prometheus API gives it, with times in seconds. */
export interface StoredSeries {
  metric: Labels;
  values: [time: number, value: string][];
}

/** The query API that Prometheus, VictoriaMetrics, Mimir and Thanos share. */
export class StoreApi {
  readonly #endpoint: Endpoint;

  constructor(base: string, config: RemoteConfig) {
    const url = new URL(base);
    url.pathname = url.pathname.replace(/(?:\/api\/v1(?:\/query(?:_range)?)?)?\/?$/, "/api/v1/");
    this.#endpoint = new Endpoint(url, config);
  }

  /** Every sample after `after`, up to and including `to`. */
  samples(selector: string, after: number, to: number, signal: AbortSignal): Promise<StoredSeries[]> {
    // Up to Prometheus 2 a range includes its start, and VictoriaMetrics rounds it, so a little more is asked for.
    const query = `${selector}[${Math.ceil((to - after) / 1000)}s]`;
    return this.#ask("query", { query, time: String(to / 1000) }, signal);
  }

  /** The last sample of each `everyMs` after `after`, under the time of that interval's end. */
  thinned(selector: string, after: number, to: number, everyMs: number, signal: AbortSignal): Promise<StoredSeries[]> {
    const [start, end, step] = [after + everyMs, to, everyMs].map((ms) => String(ms / 1000)) as [
      string,
      string,
      string,
    ];
    // VictoriaMetrics would otherwise move the times to suit its cache.
    const form = { query: `last_over_time(${selector}[${everyMs}ms])`, start, end, step, nocache: "1" };
    return this.#ask("query_range", form, signal);
  }

  close(): void {
    this.#endpoint.close();
  }

  async #ask(path: string, form: Record<string, string>, signal: AbortSignal): Promise<StoredSeries[]> {
    const answer = await this.#endpoint.post(path, FORM, Buffer.from(new URLSearchParams(form).toString()), signal);
    if (answer.status !== 200) throw new Error(described(answer));
    type Body = { data?: { result?: StoredSeries[] }; isPartial?: boolean };
    const body = answer.body.startsWith("{") ? (JSON.parse(answer.body) as Body) : {};
    if (!Array.isArray(body.data?.result)) throw new Error('it has no Prometheus API at "query" under history.remote');
    if (body.isPartial) throw new Error("a part of its cluster did not answer");
    return body.data.result;
  }
}
