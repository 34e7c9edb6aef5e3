import type { Group } from "../../collector/api/live/protocol.ts";
import type { TableRow } from "../../collector/api/live/snapshot-routes.ts";
import type { ClientOptions } from "../client.ts";
import { printJson, printLine, printTable } from "../output.ts";
import { groupHeading, orderOf, type Arrangement } from "./arrangement.ts";
import { isSelective, selectedNodes, type Selection } from "./selection.ts";
import { labelsText, nodeColumns, noteText } from "./table.ts";

export type ListOptions = ClientOptions & Selection & Arrangement & { names?: boolean };

const NO_NODES = "No node has joined yet. `wakeherd token create` gives the token that adds one.";

export async function listNodes(nodes: string | undefined, options: ListOptions): Promise<void> {
  const { facts, ...order } = orderOf(options);
  const { group } = options;
  const rows = await selectedNodes(options, { nodes, ...order, group, facts: facts.join() || undefined });
  if (options.json) return printJson(rows);
  if (options.names) return rows.forEach(({ name }) => printLine(name));
  const groups = new Map<TableRow["group"], Group>();
  for (const { group: name = null, state, attention } of rows) {
    const counts = groups.get(name) ?? { name, size: 0, up: 0, attention: 0 };
    groups.set(name, {
      name,
      size: counts.size + 1,
      up: counts.up + Number(state === "up"),
      attention: counts.attention + Number(attention),
    });
  }
  // The catalogue of facts is loaded only for those who ask for one.
  const middle = facts.length > 0 ? (await import("./readings.ts")).factColumns(facts, rows) : { LABELS: labelsText };
  printTable<TableRow>(
    rows,
    { ...nodeColumns, ...middle, NOTE: (node) => noteText(node, node.note) },
    isSelective(options) ? "No node matches." : NO_NODES,
    group === undefined ? undefined : (row) => groupHeading(group, groups.get(row.group)!),
  );
}
