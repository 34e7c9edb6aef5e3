import { signal, type ReadonlySignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import type { TimelineEntry } from "../../api/live/view-routes.ts";
import { api, faultOf } from "../api.ts";
import { connections, summary } from "../connection.ts";

/** The least time between two requests, while the user types or events pour in. */
const REST_MS = 250;
const RETRY_MS = 3000;
export const MOST_ENTRIES = 1000;

export type Filter = {
  search?: string;
  kinds?: string;
  node?: string;
  since?: string;
  until?: string;
  before?: string;
  limit: number;
};

export interface Entries {
  /** Newest first, and each action once. */
  entries: TimelineEntry[];
  hasMore: boolean;
  /** The id of the last event that was read. */
  oldest: number | undefined;
}

function latestOfEachAction(events: readonly TimelineEntry[]): TimelineEntry[] {
  const seen = new Set<string>();
  return events.filter(({ action }) => !action || (!seen.has(action.id) && seen.add(action.id)));
}

/** The latest events that match, kept current. While a new filter is answered, the last answer stands. */
export function useTimeline(filter: Filter): [ReadonlySignal<Entries | undefined>, fault: ReadonlySignal<string>] {
  const [result, fault] = useMemo(() => [signal<Entries | undefined>(undefined), signal("")] as const, []);
  const connection = connections.value;
  useEffect(() => {
    if (connection === 0) return;
    const stop = new AbortController();
    let events: TimelineEntry[] | undefined;
    let after = 0;
    const ask = async (): Promise<void> => {
      const mark = summary.value?.eventMark ?? 0;
      const fresh = await api<TimelineEntry[]>("/timeline", { query: { ...filter, after }, signal: stop.signal });
      after = Math.max(after, mark, fresh[0]?.id ?? 0);
      fault.value = "";
      if (events && fresh.length === 0) return;
      events = [...fresh, ...(events ?? [])].slice(0, filter.limit);
      result.value = {
        entries: latestOfEachAction(events),
        hasMore: events.length === filter.limit,
        oldest: events.at(-1)?.id,
      };
    };
    const turn = async (): Promise<void> => {
      const isDue = !events || (summary.value?.eventMark ?? 0) > after;
      if (isDue && !document.hidden)
        await ask().catch((error: unknown) => stop.signal.aborted || (fault.value = faultOf(error)));
      if (!stop.signal.aborted) timer = setTimeout(() => void turn(), fault.value ? RETRY_MS : REST_MS);
    };
    let timer = setTimeout(() => void turn(), result.value ? REST_MS / 2 : 0);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [JSON.stringify(filter), connection]);
  return [result, fault];
}
