import type { Key } from "node:readline";
import type { Subscription } from "../../collector/api/live/protocol.ts";
import { orderOf, PLAIN_GROUPS, type Arrangement } from "../nodes/arrangement.ts";
import type { Selection } from "../nodes/selection.ts";

/** What the person has chosen to see. */
export interface Choice extends Arrangement, Selection {
  fact: string[];
  sort: string;
  search: string;
  /** The first node on the screen. */
  offset: number;
  isTyping: boolean;
}

/** The collector takes 256 characters, some of which --domain and --label may need. */
const LONGEST_SEARCH = 160;
export const EVENT_LINES = 3;

const after = <Item>(items: readonly Item[], item: Item): Item => items[(items.indexOf(item) + 1) % items.length]!;

function typed(choice: Choice, { name, ctrl, sequence = "" }: Key): Partial<Choice> {
  if (name === "return" || name === "enter") return { isTyping: false };
  if (name === "escape") return { isTyping: false, search: "" };
  if (ctrl && name === "u") return { search: "" };
  if (name === "backspace") return { search: choice.search.replace(/.$/u, "") };
  return /^\P{C}+$/u.test(sequence) && choice.search.length < LONGEST_SEARCH
    ? { search: choice.search + sequence }
    : {};
}

/** The choice after a key, in a list of `total` nodes of which `page` fit on the screen. */
export function afterKey(choice: Choice, key: Key, total: number, page: number): Choice {
  if (choice.isTyping) return { ...choice, offset: 0, ...typed(choice, key) };
  const steps = new Map(
    Object.entries({
      down: 1,
      j: 1,
      up: -1,
      k: -1,
      pagedown: page,
      space: page,
      pageup: -page,
      end: total,
      home: -total,
    }),
  );
  const step = steps.get(key.name ?? "");
  if (step !== undefined) return { ...choice, offset: Math.max(0, Math.min(total - page, choice.offset + step)) };
  const changes = new Map<string | undefined, Partial<Choice>>([
    ["/", { isTyping: true }],
    ["s", { sort: after(["attention", "name", ...choice.fact], choice.sort), reverse: false }],
    ["r", { reverse: !choice.reverse }],
    ["g", { group: after([undefined, ...PLAIN_GROUPS], choice.group) }],
    ["a", { attention: !choice.attention }],
    ["escape", { search: "" }],
  ]);
  const change = changes.get(key.name ?? key.sequence);
  return change ? { ...choice, ...change, offset: 0 } : choice;
}

export function subscriptionOf(choice: Choice, page: number): Subscription {
  const { domain, label, state, attention, group, offset } = choice;
  const exact = Object.entries({ ...label, ...(domain && { domain }) }).map(([key, value]) => `"${key}=${value}"`);
  const search = [...exact, choice.search].join(" ").trim();
  return {
    fleet: { ...orderOf(choice), search, state, attention, group, offset, limit: Math.min(1000, page) },
    events: { limit: EVENT_LINES },
  };
}
