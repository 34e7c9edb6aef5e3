import type { Alert } from "../../shared/alert.ts";
import type { Offer } from "../../shared/node.ts";
import type { Mandate } from "../../shared/rules/local.ts";
import { waitBeforeTry } from "../../shared/tries.ts";
import type { Try } from "./logbook.ts";

export interface Case {
  alert: Alert;
  mandate: Mandate;
  offer: Offer;
  tries: readonly Try[];
  now: number;
}

export function servicesOf({ plan }: Alert): string[] {
  return plan?.steps.flatMap((step) => (step.type === "restart" ? step.service : [])) ?? [];
}

/** How long a restart has to show its effect. */
export function patienceFor(service: string, offer: Offer, mandate: Mandate | undefined): number {
  return offer.services.find(({ name }) => name === service)?.startTimeMs || (mandate?.confirmWithinMs ?? 0);
}

/** Why the agent may not begin, or go on with, the restarts that an alert asks for. */
export function prohibition({ alert, mandate, offer, now }: Omit<Case, "tries">): string | undefined {
  if (!mandate.rules.some(({ name }) => name === alert.rule)) return "the rule is no longer local to this node";
  for (const service of servicesOf(alert)) {
    if (!offer.services.some(({ name }) => name === service)) {
      return `the agent's config has no "${service}" under "services"`;
    }
    if (mandate.budgeted.includes(service)) return `${service} is under a budget, which only the collector can count`;
  }
  return mandate.quiet.find(
    ({ from, to = Infinity, rule = alert.rule }) => from <= now && now < to && rule === alert.rule,
  )?.reason;
}

/** What keeps a firing alert's next try from beginning now: a refusal, or a wait that passes by itself. */
export function objectionTo(asked: Case): { refusal: string } | "wait" | undefined {
  const { alert, mandate, tries, now } = asked;
  const refusal = prohibition(asked);
  if (refusal) return { refusal };
  const services = servicesOf(alert);
  if (tries.some(({ service, endsAt }) => services.includes(service) && endsAt > now)) return "wait";
  const { limits } = mandate;
  const waits = services.map((name) => {
    const times = tries.filter(({ service, by }) => service === name && by !== "person").map(({ endsAt }) => endsAt);
    const forThisAlert = times.filter((time) => time > alert.firedAt!).length;
    return forThisAlert >= limits.perHour ? "used-up" : waitBeforeTry(times, now, limits);
  });
  if (waits.includes("used-up")) return { refusal: `its tries are used up (at most ${limits.perHour} an hour)` };
  return waits.some((ms) => ms !== 0) ? "wait" : undefined;
}
