import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { factIn, FactReader } from "../api/live/fact-reader.ts";
import { route, type Route } from "../api/routes.ts";
import { eventShape, nodeDetailShape, nodeShape, nodesShape, readingShape } from "../api/shapes.ts";
import type { Core } from "../core.ts";
import { eventJson } from "./event-json.ts";
import { nodeDetailJson, nodeJson } from "./node-json.ts";
import { byName } from "./name-order.ts";

const MOST_FACTS = 16;

const nodeQuery = z.object({
  nodes: nodesShape.optional(),
  facts: z.string().optional().describe("Facts to add, with commas between. Of several instances, the worst."),
});

const eventQuery = z.object({
  kind: z.string().optional(),
  nodes: nodesShape.optional(),
  actor: z.string().optional(),
  search: z.string().max(256).optional().describe("Words that must all be in the message, in any letter case"),
  after: z.coerce.number().int().min(0).optional().describe("Gives the first events after this id, not the latest"),
  since: duration.optional(),
  limit: z.coerce.number().int().min(1).max(10_000).default(200),
});

function readerOf(spec: string, index: number): FactReader {
  if (index >= MOST_FACTS) throw new Refusal(`the limit is ${MOST_FACTS} facts at once`);
  if (factIn(spec)) return new FactReader(spec);
  throw new Refusal(
    `no fact is named "${spec}"${suggest(spec, [...probeFacts.keys()]) || "; `wakeherd facts` lists them"}`,
  );
}

export function fleetRoutes({ fleet, events }: Core): Route[] {
  return [
    route({
      method: "GET",
      path: "/nodes",
      scope: "read",
      summary: "List nodes",
      query: nodeQuery,
      answer: z.array(nodeShape.extend({ facts: z.record(z.string(), readingShape).optional() })),
      handle({ query: { nodes: range, facts } }) {
        const nodes =
          range === undefined ? [...fleet.all()].sort((a, b) => byName.compare(a.name, b.name)) : fleet.inRange(range);
        if (facts === undefined) return nodes.map(nodeJson);
        const readers = [...new Set(facts.split(","))].map(readerOf);
        const now = performance.now();
        return nodes.map((node) => ({
          ...nodeJson(node),
          facts: Object.fromEntries(
            readers.flatMap((reader) => {
              const reading = reader.read(node, now);
              return reading ? [[reader.spec, reading] as const] : [];
            }),
          ),
        }));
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
