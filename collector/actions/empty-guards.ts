import { selects, type Selector } from "../../shared/selector.ts";
import { suggest } from "../../shared/suggest.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { GateConfig } from "./config.ts";

const RULE = "wakeherd.gate-config";
export const CHECK_GUARDS_EVERY_MS = 60_000;

function faultOf({ select, service }: { select: Selector; service?: string }, fleet: FleetNode[]): string | undefined {
  const nodes = fleet.filter((node) => selects(select, node));
  if (nodes.length === 0) return 'its "select" matches no node';
  const names = new Set(nodes.flatMap(({ offer }) => offer.services.map(({ name }) => name)));
  if (service === undefined || names.has(service)) return undefined;
  return `none of its nodes has the service "${service}"${suggest(service, [...names])}`;
}

/** A slip in a budget or window leaves it guarding nothing, and only the running fleet can show that. */
export function reportEmptyGuards({ fleet, alerts }: Core, config: GateConfig): void {
  const nodes = [...fleet.all()];
  const raised = new Set<string>();
  const guards = { budget: config.budgets, "maintenance window": config.maintenance };
  for (const [kind, byName] of Object.entries(guards)) {
    for (const [name, guard] of Object.entries<{ select: Selector }>(byName)) {
      const fault = nodes.length > 0 && faultOf(guard, nodes);
      if (!fault) continue;
      const key = `${RULE} ${kind} ${name}`;
      raised.add(key);
      alerts.raise({ key, rule: RULE, level: "warn", message: `the ${kind} "${name}" guards nothing: ${fault}` });
    }
  }
  alerts.endOthers([RULE], raised, "resolved");
}
