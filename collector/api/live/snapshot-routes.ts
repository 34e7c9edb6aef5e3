import * as z from "zod";
import { probeFacts } from "../../../shared/facts/catalogue.ts";
import { Refusal } from "../../../shared/refusal.ts";
import { suggest } from "../../../shared/suggest.ts";
import type { Core } from "../../core.ts";
import { nodeJson, type NodeJson } from "../../fleet/node-json.ts";
import { mapInLots } from "../../lots.ts";
import { route, type Route } from "../routes.ts";
import { causeRows } from "./causes-feed.ts";
import { factIn, FactReader } from "./fact-reader.ts";
import { noChanges } from "./feed.ts";
import { FleetOrder } from "./fleet-order.ts";
import { needsAttention, rowFacts, rowHead } from "./fleet-row.ts";
import { nodeFeed } from "./node-feed.ts";
import { FIXED_SORTS, nodeFilter, subscription, type FleetRow, type Readings } from "./protocol.ts";
import { Scene, type ActionSource } from "./scene.ts";

export type TableRow = Readonly<NodeJson & FleetRow & { attention: boolean; group?: string | null }>;

const MOST_FACTS = 16;
const word = z.string().max(256);
const flag = z.stringbool().default(false);
const reading = z.object({ params: z.record(z.string(), z.string()), value: z.unknown() });

function checkedFact(spec: string, others: readonly string[] = []): string {
  if (others.includes(spec) || factIn(spec)) return spec;
  const remedy = suggest(spec, [...others, ...probeFacts.keys()]) || "; `wakeherd facts` lists them";
  throw new Refusal(`no measured fact is named "${spec}"${remedy}`);
}

/** What the live topics show, for a caller who asks once. */
export function snapshotRoutes(core: Core, actions: ActionSource): Route[] {
  const { fleet } = core;
  return [
    route({
      method: "GET",
      path: "/fleet",
      scope: "read",
      summary: "List the nodes that a search finds, in order and with their latest readings",
      query: z.object({
        ...nodeFilter,
        attention: flag,
        nodes: z.string().optional().describe("Names or a host range"),
        sort: word.default("name").describe(`${FIXED_SORTS.join(", ")} or a fact`),
        descending: flag,
        group: subscription.shape.fleet.unwrap().shape.group,
        facts: z.string().optional().describe(`Up to ${MOST_FACTS}, separated by commas`),
      }),
      answer: z.array(z.looseObject({ name: z.string(), note: z.string(), facts: z.record(z.string(), reading) })),
      handle({ query }) {
        const readers = query.facts?.split(",").map((spec) => new FactReader(checkedFact(spec))) ?? [];
        if (readers.length > MOST_FACTS) throw new Refusal(`the limit is ${MOST_FACTS} facts at once`);
        checkedFact(query.sort, FIXED_SORTS);
        const named = query.nodes === undefined ? undefined : new Set(fleet.inRange(query.nodes));
        const [scene, now] = [new Scene(core, actions), performance.now()];
        const { nodes, groups } = new FleetOrder(scene).of(query, now);
        const groupNames = groups.flatMap(({ name, size }) => Array<string | null>(size).fill(name));
        const places = [...nodes.keys()].filter((at) => named?.has(nodes[at]!) ?? true);
        return mapInLots(places, (at): TableRow => {
          const node = nodes[at]!;
          const more = {
            facts: rowFacts(node, readers, now),
            attention: needsAttention(node, scene),
            group: groupNames[at],
          };
          return Object.assign(nodeJson(node), rowHead(node, scene), more);
        });
      },
    }),
    route({
      method: "GET",
      path: "/causes",
      scope: "read",
      summary: "List the open alerts by rule, each with the alerts that it explains",
      query: z.object({ search: nodeFilter.search, rule: word.optional() }),
      answer: z.array(
        z.object({ rule: z.string(), count: z.int(), unacknowledged: z.int(), alerts: z.array(z.unknown()) }),
      ),
      handle: ({ query }) => causeRows({ ...query, each: Infinity, limit: Infinity }, new Scene(core, actions)).items,
    }),
    route({
      method: "GET",
      path: "/readings",
      scope: "read",
      summary: "Give every fresh reading of a node, by fact",
      query: z.object({ node: word }),
      answer: z.record(z.string(), z.array(reading)),
      handle({ query }) {
        const { name } = fleet.inRange(query.node)[0]!;
        const facts: Readings["facts"] = {};
        nodeFeed({ name, facts: [...probeFacts.keys()] }, fleet, new Map(), (message) => {
          if (message.topic === "readings") Object.assign(facts, message.facts);
        }).update({ ...noChanges(), tick: true });
        return facts;
      },
    }),
  ];
}
