import * as z from "zod";
import type { Receipt } from "../../shared/checks/pushed.ts";
import { route, type Route } from "../api/routes.ts";
import type { Fleet, FleetNode } from "../fleet/fleet.ts";
import { byName } from "../fleet/name-order.ts";
import type { Allotment } from "./plan.ts";

const itemJson = z.object({
  kind: z.enum(["setting", "check"]),
  name: z.string(),
  state: z.enum(["applied", "refused", "waiting"]),
  reason: z.string().optional(),
});

const pushedJson = z.object({
  file: z.string(),
  faults: z.array(z.string()).describe("While there are any, the last good version of the file stays in force"),
  nodes: z.array(z.object({ node: z.string(), items: z.array(itemJson) })),
});

export type PushedJson = z.infer<typeof pushedJson>;

export interface PushState {
  file: string;
  faults(): string[];
  allotmentOf(node: FleetNode): Allotment;
  receiptOf(node: FleetNode): Receipt | undefined;
}

/** A fault without its cause, which can quote a secret from the file. */
export const placeOf = (fault: string): string => fault.replace(/(?<=:\d+:\d+): .*/s, "");

function itemsOf(node: FleetNode, allotment: Allotment, receipt: Receipt | undefined): z.infer<typeof itemJson>[] {
  const { digest, names, obstacle } = allotment;
  const current = receipt?.digest === digest ? receipt : undefined;
  const answers = new Map(current?.items.map((item) => [`${item.kind} ${item.name}`, item]));
  const delay = current?.warning ?? (node.state === "up" ? "it is on its way" : `the node is ${node.state}`);
  return names.map(({ kind, name, obstacle: own }) => {
    const answer = answers.get(`${kind} ${name}`);
    const refusal = obstacle ?? own ?? answer?.refusal;
    if (refusal) return { kind, name, state: "refused", reason: refusal };
    if (answer) return { kind, name, state: "applied", reason: current?.warning };
    return { kind, name, state: "waiting", reason: delay };
  });
}

/** Only names are shown, since a check's URL, headers and arguments can hold secrets. */
export function pushedRoutes(fleet: Fleet, state: PushState): Route[] {
  return [
    route({
      method: "GET",
      path: "/pushed",
      scope: "read",
      summary: "List the settings and checks that are pushed to each node, and what became of them",
      query: z.object({ node: z.string().optional().describe("A host range. Default: all nodes.") }),
      answer: pushedJson,
      handle({ query, may }) {
        const chosen = query.node === undefined ? [...fleet.all()] : fleet.inRange(query.node);
        const nodes = chosen
          .filter(({ agentless }) => !agentless)
          .map((node) => ({ node: node.name, items: itemsOf(node, state.allotmentOf(node), state.receiptOf(node)) }))
          .filter(({ items }) => items.length > 0)
          .sort((a, b) => byName.compare(a.node, b.node));
        return { file: state.file, faults: may("fleet") ? state.faults() : state.faults().map(placeOf), nodes };
      },
    }),
  ];
}
