import * as z from "zod";
import { isUrgent, LEVELS } from "../../shared/alert.ts";
import { selectorSchema, selects } from "../../shared/selector.ts";
import { type Item } from "./notice.ts";

/** Raised for a receiver that cannot be reached or refuses notices. */
export const RECEIVER_RULE = "wakeherd.receiver-failing";

export function receiverAlertKey(receiver: string): string {
  return `${RECEIVER_RULE} ${receiver}`;
}

/** One value or a list of them, read as a list. */
export function oneOrMore<Word extends string>(value: z.ZodType<Word>, least = 1): z.ZodType<Word[]> {
  return z
    .union([value, z.array(value).min(least, "must not be an empty list")], {
      error: (issue) => issue.errors[0]?.[0]?.message,
    })
    .transform((given) => (typeof given === "string" ? [given] : given));
}

export const routeSchema = selectorSchema.extend({
  level: oneOrMore(z.enum(LEVELS)).optional().describe("The levels that it takes. Default: all that notify"),
  rule: oneOrMore(z.string()).optional().describe("The rules that it takes"),
  instance: z.record(z.string(), z.string()).optional().describe('Such as {"mount": "/home"}'),
  to: oneOrMore(z.string(), 0).describe("Receivers. An empty list sends these alerts nowhere."),
});

export type Route = z.output<typeof routeSchema>;

function notifies(item: Item): boolean {
  return item.level === "act" ? (item.plan?.steps.some((step) => step.type === "notify") ?? false) : isUrgent(item);
}

function matches(route: Route, item: Item): boolean {
  return (
    (route.level?.includes(item.level) ?? notifies(item)) &&
    (route.rule?.some((rule) => rule === item.rule || rule === item.failedRule) ?? true) &&
    Object.entries(route.instance ?? {}).every(([key, value]) => item.instance[key] === value) &&
    selects(route, { name: item.nodeName ?? "", domain: item.domain ?? "", labels: item.labels })
  );
}

/** Gives the receivers of an alert. One that notifies is never lost because no route thought of it. */
export function router(routes: readonly Route[], receivers: readonly string[]): (item: Item) => readonly string[] {
  const spare = receivers.filter((name) => !routes.some((route) => route.to.includes(name)));
  const fallback = spare.length > 0 ? spare : receivers;
  return (item) => {
    const matching = routes.filter((route) => matches(route, item));
    const chosen = matching.length > 0 || !notifies(item) ? matching.flatMap((route) => route.to) : fallback;
    if (item.rule !== RECEIVER_RULE || chosen.length === 0) return chosen;
    const isOther = (name: string): boolean => item.key !== receiverAlertKey(name);
    return (chosen.some(isOther) ? chosen : receivers).filter(isOther);
  };
}
