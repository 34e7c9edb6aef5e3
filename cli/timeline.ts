import { setTimeout as sleep } from "node:timers/promises";
import type { TimelineEntry } from "../collector/api/live/view-routes.ts";
import { messageOf } from "../shared/refusal.ts";
import { callCollector, type Call, type ClientOptions } from "./client.ts";
import { printRemark } from "./output.ts";

const PAGE = 1000;
const RETRY_MS = 1000;

type Query = NonNullable<Call["query"]>;

/** The latest `limit` events that match, oldest first. */
export async function readTimeline(
  options: ClientOptions,
  query: Query,
  limit: number,
  quiet = false,
): Promise<TimelineEntry[]> {
  const found: TimelineEntry[] = [];
  for (let { before } = query; found.length < limit; before = found.at(-1)!.id) {
    const page = { ...query, before, limit: Math.min(PAGE, limit - found.length) };
    const entries = await callCollector<TimelineEntry[]>(options, "/timeline", { query: page, quiet });
    found.push(...entries);
    if (entries.length < page.limit) break;
  }
  return found.reverse();
}

/**
 * Shows the latest `limit` events, and then each new one once. The WebSocket only says when to ask. The events come from
 * the stored log by their ids, so that a burst, a slow reader and an outage are all the same case.
 */
export async function followTimeline(
  options: ClientOptions,
  query: Query,
  limit: number,
  show: (entry: TimelineEntry) => void,
): Promise<void> {
  let shownUpTo: number | undefined;
  async function catchUp(): Promise<void> {
    const last = (await readTimeline(options, {}, 1, true))[0]?.id ?? 0;
    if (last < (shownUpTo ?? 0))
      printRemark("The collector's log has gone back, as after a restore. Following it from its new end.");
    const isFirst = shownUpTo === undefined;
    const span = { ...query, since: isFirst ? query.since : undefined, after: shownUpTo, before: last + 1 };
    for (const entry of await readTimeline(options, span, isFirst ? limit : Infinity, true)) show(entry);
    shownUpTo = last;
  }
  await catchUp();

  let [mark, isDue, isOut] = [NaN, false, false];
  let ring = (): void => {};
  const { Live } = await import("./live.ts");
  const live = new Live(options, {
    message(message) {
      if (message.topic !== "summary" || message.eventMark === mark) return;
      [mark, isDue] = [message.eventMark, true];
      ring();
    },
    outage(cause) {
      [mark, isOut] = [NaN, cause !== undefined];
      printRemark(
        cause ? `Disconnected: ${cause}. Trying again.` : "Connected again. What happened meanwhile follows.",
      );
    },
  });
  async function answerRings(): Promise<never> {
    for (let failures = 0; ;) {
      if (!isDue) await new Promise<void>((resolve) => (ring = resolve));
      isDue = false;
      try {
        await catchUp();
        failures = 0;
      } catch (error) {
        // The first failure is usually an outage that the WebSocket is about to notice.
        if (++failures === 2 && !isOut) printRemark(`Cannot read new events: ${messageOf(error)}. Trying again.`);
        await sleep(RETRY_MS);
        isDue = true;
      }
    }
  }
  await Promise.all([live.run(), answerRings()]);
}
