import * as z from "zod";
import type { NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { route, type Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { RunningTree } from "./running-tree.ts";

const domainJson = z.object({
  domain: z.string(),
  cell: z.string().describe("The domain's name, with a number behind it for the further cells of a very large one"),
  epoch: z.int().nullable(),
  aggregator: z.string().nullable(),
  successors: z.array(z.string()),
  nodes: z.int(),
});
export type DomainJson = z.infer<typeof domainJson>;

const handover = z.strictObject({ domain: z.string(), to: z.string().optional() });

export function treeRoutes({ fleet, events }: Core, running: RunningTree): Route[] {
  const { election } = running.tree;
  const idOf = (name: string): NodeId => fleet.inRange(name)[0]!.id;

  function domains(): DomainJson[] {
    const cells = election.cells().filter(({ members }) => members.size > 0);
    return cells
      .map(({ record: { domain, cell, terms }, members }) => {
        const [aggregator = null, ...successors] = terms.map(({ node }) => fleet.get(node)?.name ?? `node ${node}`);
        return { domain, cell, epoch: terms[0]?.epoch ?? null, aggregator, successors, nodes: members.size };
      })
      .sort((a, b) => a.cell.localeCompare(b.cell));
  }

  return [
    route({
      method: "GET",
      path: "/domains",
      scope: "read",
      summary: "List each domain's aggregator and successors",
      answer: z.array(domainJson),
      handle: domains,
    }),
    route({
      method: "POST",
      path: "/handover",
      scope: "operate",
      summary: "Move an aggregator's role to another node",
      body: handover,
      answer: domainJson,
      handle({ body: { domain, to }, actor }) {
        const all = domains();
        const cell = all.find((each) => each.cell === domain) ?? all.find((each) => each.aggregator === domain);
        if (!cell)
          throw new Refusal(
            `no domain or aggregator is named "${domain}"${suggest(
              domain,
              all.map((each) => each.cell),
            )}`,
          );
        if (cell.aggregator === null) throw new Refusal(`${domain} has no aggregator, as none of its nodes can serve`);
        const obstacle = election.handover(
          idOf(cell.aggregator),
          to === undefined ? undefined : idOf(to),
          `${actor} ordered a handover`,
        );
        if (obstacle) throw new Refusal(`${cell.aggregator} cannot hand over: ${obstacle}`);
        events.record({
          kind: "request",
          actor,
          message: `${actor} ordered ${cell.aggregator} to hand over ${cell.cell}`,
        });
        running.settle();
        return domains().find((each) => each.cell === cell.cell)!;
      },
    }),
  ];
}
