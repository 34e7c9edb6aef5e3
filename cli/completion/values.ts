import type { ActionJson } from "../../collector/actions/record.ts";
import type { RulesJson } from "../../collector/alerts/routes.ts";
import { USUAL_FACTS } from "../../collector/api/live/fact-spec.ts";
import type { NodeDetailJson, NodeJson } from "../../collector/fleet/node-json.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import { PLAIN_GROUPS, PLAIN_SORTS } from "../nodes/arrangement.ts";

export type Candidate = [word: string, meaning?: string];

export interface Context {
  ask<Result>(route: string): Promise<Result>;
  /** The command's arguments so far. */
  words: readonly string[];
}

type Source = (context: Context) => Candidate[] | Promise<Candidate[]>;

const plain = (words: Iterable<string>): Candidate[] => [...new Set(words)].map((word) => [word]);
const facts = (): Candidate[] => [...probeFacts.values()].map(({ name, description }) => [name, description]);
const columns = (): Candidate[] => [...Object.entries(USUAL_FACTS), ...facts()];

const ofNodes = (pick: (node: NodeJson) => string | string[]) => async (context: Context) =>
  plain((await context.ask<NodeJson[]>("/nodes")).flatMap(pick));
const nodes: Source = async (context) =>
  (await context.ask<NodeJson[]>("/nodes")).map(({ name, domain, state }) => [name, `${state}, in ${domain}`]);
const labels = ofNodes((node) => Object.entries(node.labels).map((pair) => pair.join("=")));

/** What the first of the nodes on the line allows. */
const offered = (kind: "services" | "commands") => async (context: Context) => {
  const [first = ""] = expandHostRange(context.words[0] ?? "");
  const { offer } = await context.ask<NodeDetailJson>(`/nodes/${encodeURIComponent(first)}`);
  return plain(offer[kind].map(({ name }) => name));
};

const named = (route: string) => async (context: Context) =>
  plain((await context.ask<{ name: string }[]>(route)).map(({ name }) => name));

/** By the placeholder of an argument or an option's value. */
export const sources = new Map<string, Source>(
  Object.entries<Source>({
    node: nodes,
    nodes,
    domain: ofNodes((node) => node.domain),
    "key=value": labels,
    labels,
    grouping: async (context) => [
      ...plain(PLAIN_GROUPS),
      ...(await ofNodes((node) => Object.keys(node.labels))(context)),
    ],
    fact: facts,
    facts: columns,
    order: () => [...plain(PLAIN_SORTS), ...columns()],
    kinds: () => plain(["action", "alert", "deployment", "election", "join", "pool", "state"]),
    service: offered("services"),
    command: offered("commands"),
    pool: named("/power"),
    receiver: named("/notify/receivers"),
    rule: async (context) => plain((await context.ask<RulesJson>("/rules")).rules.map(({ name }) => name)),
    ids: async (context) =>
      (await context.ask<ActionJson[]>("/actions?open=true")).map(({ id, action, node }) => [id, `${action} ${node}`]),
  }),
);
