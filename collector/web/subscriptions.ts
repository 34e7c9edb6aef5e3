import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import type { Group, ListRows, Subscription, Topic } from "../api/live/protocol.ts";
import { onMessage, wishFor } from "./connection.ts";

export interface List<Row> {
  /** The subscription that it answers, as JSON. */
  wish: string;
  total: number;
  offset: number;
  keys: string[];
  groups: Group[];
  rows: Row[];
}

const emptyList = () => signal<List<unknown> | undefined>(undefined);
const lists = {
  fleet: emptyList(),
  causes: emptyList(),
  alerts: emptyList(),
  proposals: emptyList(),
  actions: emptyList(),
  events: emptyList(),
};

onMessage((message, sent) => {
  if (!("rows" in message)) return;
  const { topic, total, offset } = message;
  const before = lists[topic].value;
  const known = new Map(before?.keys.map((key, index) => [key, before.rows[index]]));
  for (const [key, row] of Object.entries(message.rows)) {
    // A window that moves is sent afresh. Rows that are the same keep their identity, and are not drawn again.
    if (!message.first || JSON.stringify(row) !== JSON.stringify(known.get(key))) known.set(key, row);
  }
  const keys = message.keys ?? before!.keys;
  const wish = message.first ? JSON.stringify(sent[topic]) : before!.wish;
  const groups = message.groups ?? (message.first ? [] : before!.groups);
  lists[topic].value = { wish, total, offset, keys, groups, rows: keys.map((key) => known.get(key)) };
});

/** Subscribes for as long as the component is shown. A topic has one subscriber at a time. */
export function useTopic<Name extends Topic>(topic: Name, wish: Subscription[Name]): void {
  useLayoutEffect(() => {
    wishFor(topic, wish);
    return () => wishFor(topic, undefined);
  }, [JSON.stringify(wish)]);
}

/** A live list, once it has arrived. With `keepLast`, the answer to an earlier wish stands in meanwhile. */
export function useList<Name extends keyof ListRows>(
  topic: Name,
  wish: Subscription[Name],
  keepLast = false,
): List<ListRows[Name]> | undefined {
  useTopic(topic, wish);
  const list = lists[topic].value as List<ListRows[Name]> | undefined;
  return keepLast || list?.wish === JSON.stringify(wish) ? list : undefined;
}
