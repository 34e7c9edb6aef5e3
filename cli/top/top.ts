import type { Key } from "node:readline";
import type { ListChange, ListRows, LiveMessage } from "../../collector/api/live/protocol.ts";
import type { ClientOptions } from "../client.ts";
import { Live } from "../live.ts";
import { hasColour } from "../terminal/colour.ts";
import { frameOf, pageOf, type Sight, type Size } from "./frame.ts";
import { Screen } from "./screen.ts";
import { afterKey, subscriptionOf, type Choice } from "./state.ts";

/** Readings arrive all the time, and keys can come faster than the collector takes subscriptions. */
const FRAME_MS = 50;
const READINGS_MS = 500;

/** A list as its changes build it. */
function listOf<Name extends keyof ListRows>(): (change: ListChange<Name>) => ListRows[Name][] {
  let rows = new Map<string, ListRows[Name]>();
  return (change) => {
    rows = new Map((change.keys ?? [...rows.keys()]).map((key) => [key, change.rows[key] ?? rows.get(key)!]));
    return [...rows.values()];
  };
}

const sizeNow = (): Size => ({ columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 });

/** Shows the fleet until the person quits, or the collector refuses. */
export async function runTop(options: ClientOptions, first: Choice): Promise<void> {
  const sight: Sight = { nodes: [], offset: 0, groups: [], events: [] };
  const [nodes, events] = [listOf<"fleet">(), listOf<"events">()];
  let [choice, asked] = [first, ""];
  let due: { at: number; timer: NodeJS.Timeout } | undefined;

  function refresh(): void {
    due = undefined;
    const page = pageOf(sizeNow(), sight);
    choice = { ...choice, offset: Math.max(0, Math.min(choice.offset, (sight.total ?? 0) - page)) };
    const subscription = subscriptionOf(choice, page);
    if (asked !== (asked = JSON.stringify(subscription))) live.subscribe(subscription);
    screen.draw(frameOf(sight, choice, sizeNow(), hasColour(process.stdout)));
  }
  function refreshWithin(ms: number): void {
    const at = performance.now() + ms;
    if (due && due.at <= at) return;
    clearTimeout(due?.timer);
    due = { at, timer: setTimeout(refresh, ms) };
  }
  function take(message: LiveMessage): void {
    if (message.topic === "summary") sight.summary = message;
    if (message.topic === "events") sight.events = events(message as ListChange<"events">);
    if (message.topic === "fleet") {
      const { total, offset, groups = message.first ? [] : sight.groups } = message;
      Object.assign(sight, { total, offset, groups, nodes: nodes(message as ListChange<"fleet">) });
    }
    refreshWithin("first" in message ? 0 : READINGS_MS);
  }
  function press(key: Key): void {
    if (key.name === "q" && !choice.isTyping) process.exit();
    choice = afterKey(choice, key, sight.total ?? 0, pageOf(sizeNow(), sight));
    refreshWithin(FRAME_MS);
  }

  const live = new Live(options, {
    message: take,
    outage(cause) {
      sight.outage = cause;
      refreshWithin(0);
    },
  });
  const screen = new Screen(press, () => refreshWithin(0));
  refresh();
  await live.run().finally(() => screen.leave());
}
