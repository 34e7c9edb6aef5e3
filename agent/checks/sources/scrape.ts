import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import type { ScrapeTarget } from "../../../shared/checks/check.ts";
import { codeOf, messageOf } from "../../../shared/refusal.ts";
import { ExpositionReader } from "../exposition.ts";
import { MetricList } from "../metric-list.ts";
import type { Source } from "../source.ts";
import { get } from "./http.ts";

const MOST_BYTES = 16 * 1024 * 1024;
const HEADERS = { accept: "text/plain;version=0.0.4,*/*;q=0.1" };

async function readInto(list: MetricList, body: Readable): Promise<void> {
  const reader = new ExpositionReader(list);
  const decoder = new TextDecoder();
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MOST_BYTES) throw new Error("the answer is over the limit of 16 MiB");
    reader.take(decoder.decode(chunk, { stream: true }));
  }
  reader.end();
}

export function scrapeSource(target: ScrapeTarget): Source {
  return {
    async ask(over) {
      const response = await get(target, over, HEADERS);
      const { statusCode: status, headers } = response;
      if (status !== 200) {
        const remedy = headers.location ? `; it redirects to ${headers.location.slice(0, 200)}` : "";
        return { status, problem: `status ${status}${remedy}` };
      }
      const list = new MetricList(target);
      const body = headers["content-encoding"] === "gzip" ? pipeline(response, createGunzip(), () => {}) : response;
      try {
        await readInto(list, body);
      } catch (error) {
        if (codeOf(error) === "ECONNRESET") return { status, problem: "the body was cut short" };
        // The service answers, so a restart would mend nothing.
        return { status, problem: messageOf(error), inconclusive: true };
      }
      return { status, metrics: list.metrics, warning: list.warning };
    },
  };
}
