import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { route, type Route } from "../api/routes.ts";
import { eventShape, nodeDetailShape, nodeShape, nodesShape } from "../api/shapes.ts";
import type { Core } from "../core.ts";
import { mapInLots } from "../lots.ts";
import { eventJson } from "./event-json.ts";
import { nodeDetailJson, nodeJson } from "./node-json.ts";
import { byName } from "./name-order.ts";

const eventQuery = z.object({
  kind: z.string().optional(),
  nodes: nodesShape.optional(),
  actor: z.string().optional(),
  after: z.coerce.number().int().min(0).optional().describe("Gives the first events after this id, not the latest"),
  since: duration.optional(),
  limit: z.coerce.number().int().min(1).max(10_000).default(200),
});

export function fleetRoutes({ fleet, events }: Core): Route[] {
  return [
    route({
      method: "GET",
      path: "/nodes",
      scope: "read",
      summary: "List nodes",
      query: z.object({ nodes: nodesShape.optional() }),
      answer: z.array(nodeShape),
      handle({ query: { nodes: range } }) {
        const nodes =
          range === undefined ? [...fleet.all()].sort((a, b) => byName.compare(a.name, b.name)) : fleet.inRange(range);
        return mapInLots(nodes, nodeJson);
      },
    }),
    route({
      method: "GET",
      path: "/nodes/:name",
      scope: "read",
      summary: "Give one node with its inventory and probe health",
      params: z.object({ name: z.string() }),
      answer: nodeDetailShape,
      handle: ({ params }) => nodeDetailJson(fleet.inRange(params.name)[0]!),
    }),
    route({
      method: "GET",
      path: "/events",
      scope: "read",
      summary: "List the latest events, oldest first",
      query: eventQuery,
      answer: z.array(eventShape),
      handle({ query: { nodes, since, ...filter } }) {
        const ids = nodes === undefined ? undefined : fleet.inRange(nodes).map(({ id }) => id);
        const listed = events.list({
          ...filter,
          nodes: ids,
          since: since === undefined ? undefined : Date.now() - since,
        });
        return listed.map((event) => eventJson(event, fleet));
      },
    }),
  ];
}
