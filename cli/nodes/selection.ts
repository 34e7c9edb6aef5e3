import { Option, type Command } from "commander";
import type { TableRow } from "../../collector/api/live/snapshot-routes.ts";
import { NODE_STATES, type Labels, type NodeState } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { argument } from "../arguments.ts";
import { callCollector, type Call, type ClientOptions } from "../client.ts";

export interface Selection {
  domain?: string;
  label?: Labels;
  state?: NodeState;
  attention?: boolean;
  search?: string;
}

/** An unset shell variable must not come to mean every node. */
const notEmpty = argument((text) => {
  if (!/[^\s"]/.test(text)) throw new Refusal("it is empty");
  return text;
});

export function withDomainAndLabel(command: Command): Command {
  const parseLabel = argument((text): Labels => {
    const [, key, value] = /^([^=]+)=(.*)$/.exec(text) ?? [];
    if (key === undefined) throw new Refusal("write a label as key=value");
    return { [key]: value! };
  });
  const addLabel = (text: string, before?: Labels): Labels => ({ ...before, ...parseLabel(text) });
  return command
    .option("--domain <domain>", "only the nodes of this domain", notEmpty)
    .option("--label <key=value>", "only nodes with this label; can be repeated", addLabel);
}

/** Adds the options that choose nodes. Each one that is given narrows the choice. */
export function withSelection(command: Command): Command {
  return withDomainAndLabel(command)
    .addOption(new Option("--state <state>", "only nodes in this state").choices(NODE_STATES))
    .option("--attention", "only nodes that need attention")
    .option("--search <words>", "only nodes that match every word, such as 'web cpu>80 env!=test'", notEmpty);
}

export function isSelective({ domain, label, state, attention, search }: Selection): boolean {
  return (domain ?? label ?? state ?? attention ?? search) !== undefined;
}

export async function selectedNodes(options: ClientOptions & Selection, query: Call["query"]): Promise<TableRow[]> {
  const { domain, label = {}, state, attention, search } = options;
  const rows = await callCollector<TableRow[]>(options, "/fleet", { query: { ...query, state, attention, search } });
  const labels = Object.entries(label);
  return rows.filter(
    (node) => (domain ?? node.domain) === node.domain && labels.every(([key, value]) => node.labels[key] === value),
  );
}

/** The selection as the API takes nodes. */
export async function selectedNames(nodes: string | undefined, options: ClientOptions & Selection): Promise<string> {
  if (nodes !== undefined && !isSelective(options)) return nodes;
  const rows = await selectedNodes(options, { nodes });
  if (rows.length === 0) throw new Refusal("no node matches; `wakeherd nodes` takes the same options, to try them out");
  return rows.map(({ name }) => name).join();
}
