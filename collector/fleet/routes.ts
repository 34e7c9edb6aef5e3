import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { newRoutes, queryOf, type Routes } from "../api/routes.ts";
import type { Core } from "../core.ts";
import { eventJson } from "./event-json.ts";
import { nodeDetailJson, nodeJson } from "./node-json.ts";
import { byName } from "./name-order.ts";

const eventQuery = z.object({
  kind: z.string().optional(),
  nodes: z.string().optional(),
  since: duration.optional(),
  limit: z.coerce.number().int().min(1).max(10_000).default(200),
});

export function fleetRoutes({ fleet, events }: Core): Routes {
  return newRoutes()
    .get("/nodes", (context) => {
      const range = context.req.query("nodes");
      const nodes =
        range === undefined ? [...fleet.all()].sort((a, b) => byName.compare(a.name, b.name)) : fleet.inRange(range);
      return context.json(nodes.map(nodeJson));
    })
    .get("/nodes/:name", (context) => context.json(nodeDetailJson(fleet.inRange(context.req.param("name"))[0]!)))
    .get("/events", (context) => {
      const { kind, nodes, since, limit } = queryOf(context, eventQuery);
      const ids = nodes === undefined ? undefined : fleet.inRange(nodes).map(({ id }) => id);
      const listed = events.list({
        kind,
        limit,
        nodes: ids,
        since: since === undefined ? undefined : Date.now() - since,
      });
      return context.json(listed.map((event) => eventJson(event, fleet)));
    });
}
