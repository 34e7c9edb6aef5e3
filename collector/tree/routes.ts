import * as z from "zod";
import type { NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { bodyOf, newRoutes, type Routes } from "../api/routes.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { RunningTree } from "./running-tree.ts";

export interface DomainJson {
  domain: string;
  /** The domain's name, with a number behind it for the further cells of a very large one. */
  cell: string;
  epoch: number | null;
  aggregator: string | null;
  successors: string[];
  nodes: number;
}

const handover = z.strictObject({ domain: z.string(), to: z.string().optional() });

export function treeRoutes(fleet: Fleet, running: RunningTree): Routes {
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

  return newRoutes()
    .get("/domains", (context) => context.json(domains()))
    .post("/handover", async (context) => {
      const { domain, to } = await bodyOf(context, handover);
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
        `${context.var.actor} ordered a handover`,
      );
      if (obstacle) throw new Refusal(`${cell.aggregator} cannot hand over: ${obstacle}`);
      running.settle();
      return context.json(domains().find((each) => each.cell === cell.cell)!);
    });
}
