import { probeFacts } from "../facts/catalogue.ts";
import type { FactDescription } from "../facts/fact.ts";
import { NODE_STATES, type Inventory, type Labels, type NodeId } from "../node.ts";
import type { NodeState, Offer, ProbeHealth } from "../node.ts";

/** What rules can know of a node besides its samples. */
export interface RuleNode {
  readonly id: NodeId;
  readonly name: string;
  readonly domain: string;
  readonly labels: Labels;
  readonly state: NodeState;
  readonly role: "aggregator" | "member";
  readonly approved: boolean;
  readonly addresses: readonly string[];
  readonly offer: Offer;
  readonly inventory: Inventory | undefined;
  readonly health: readonly ProbeHealth[];
}

/** A fact as a rule can name it. A `list` holds text. */
export interface RuleFact extends Omit<FactDescription, "type"> {
  readonly type: FactDescription["type"] | "list" | "object";
}

interface NodeFact extends RuleFact {
  read(node: RuleNode): unknown;
}

function nodeFact(
  name: string,
  type: RuleFact["type"],
  description: string,
  read: NodeFact["read"],
  values?: readonly string[],
): [string, NodeFact] {
  return [`node.${name}`, { name: `node.${name}`, type, unit: "", description, read, values }];
}

const brokenProbes = ({ health }: RuleNode): string[] =>
  health.filter(({ status }) => status === "error").map(({ probe }) => probe);
const isHeard = ({ state }: RuleNode): boolean => state === "up" || state === "suspect";

export const nodeFacts: ReadonlyMap<string, NodeFact> = new Map([
  nodeFact("state", "string", "Whether the node is alive", (node) => node.state, NODE_STATES),
  nodeFact("name", "string", "The node's name", (node) => node.name),
  nodeFact("domain", "string", "The node's domain", (node) => node.domain),
  nodeFact("role", "string", "Its place in the monitoring tree", (node) => node.role, ["aggregator", "member"]),
  nodeFact("approved", "boolean", "False for a copy of a node, or a later claimant of a name", (node) => node.approved),
  nodeFact("labels", "object", "The node's labels; pick one with a path such as $.room", (node) => node.labels),
  nodeFact("inventory", "object", "Its hardware and OS; use a path such as $.cpu.cores", (node) => node.inventory),
  nodeFact("addresses", "list", "The node's IP addresses", (node) => node.addresses),
  nodeFact("services", "list", "The services that its config names", (node) =>
    node.offer.services.map(({ name }) => name),
  ),
  nodeFact("brokenProbes", "list", "Its probes that have broken or hang", (node) =>
    isHeard(node) ? brokenProbes(node) : undefined,
  ),
]);

export const UNTIL_FULL = {
  name: "filesystem.secondsUntilFull",
  type: "number",
  unit: "seconds",
  param: "mount",
  description: 'Forecast time until it is full, from its growth during "over" (default 1h); at most a year',
  reads: "filesystem.usedPercent",
} as const;

const groups = { domain: "a domain", label: 'a group with one value of "label"', fleet: "the fleet" };

export const groupFacts: ReadonlyMap<string, RuleFact> = new Map(
  Object.entries(groups)
    .flatMap(([by, group]): RuleFact[] => [
      { name: `${by}.count`, type: "number", unit: "", description: `How many nodes of ${group} meet "where"` },
      {
        name: `${by}.percent`,
        type: "number",
        unit: "percent",
        description: `The share of ${group} that meets "where"`,
      },
      { name: `${by}.mean`, type: "number", unit: "", description: `The mean of the fact "of" across ${group}` },
    ])
    .map((fact) => [fact.name, fact]),
);

/** Every fact that a rule can name. */
export const ruleFacts: ReadonlyMap<string, RuleFact> = new Map<string, RuleFact>([
  ...probeFacts,
  [UNTIL_FULL.name, UNTIL_FULL],
  ...nodeFacts,
  ...groupFacts,
]);
