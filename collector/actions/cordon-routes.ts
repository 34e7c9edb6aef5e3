import * as z from "zod";
import { iso } from "../../shared/time-text.ts";
import { route, type Route } from "../api/routes.ts";
import { byName } from "../fleet/name-order.ts";
import type { Driver } from "./driver.ts";

const cordonSchema = z.object({
  node: z.string(),
  action: z.enum(["cordon", "drain"]),
  by: z.string(),
  reason: z.string(),
  since: z.iso.datetime(),
  resumes: z.boolean().describe("It is lifted when its rule's alert resolves"),
  waitsFor: z.string().nullable().describe("null once every workload manager shows it"),
});

export type CordonJson = z.infer<typeof cordonSchema>;

function list({ gate, managers }: Driver): CordonJson[] {
  const rows = [...gate.cordons.all()].flatMap(([id, cordons]) => {
    const node = gate.world.node(id)!.name;
    return cordons.map(({ alert, by, reason, drains, since, resumes, ended }): CordonJson => ({
      node,
      action: drains ? "drain" : "cordon",
      by,
      reason,
      since: iso(since),
      resumes: alert !== undefined && resumes && ended !== "withdrawn",
      waitsFor: managers.delay(node, { state: drains ? "drained" : "cordoned", reason, of: "cordon" })?.reason ?? null,
    }));
  });
  return rows.sort((a, b) => byName.compare(a.node, b.node));
}

export function cordonsRoute(driver: Driver): Route {
  return route({
    method: "GET",
    path: "/cordons",
    scope: "read",
    summary: "List the nodes that people and rules have cordoned or drained",
    answer: z.array(cordonSchema),
    handle: () => list(driver),
  });
}
