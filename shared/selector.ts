import * as z from "zod";
import { hostRange } from "./config/fields.ts";
import { labelsSchema } from "./config/labels.ts";
import type { Labels } from "./node.ts";

/** A choice of nodes. Every key that is given must match; none means all nodes. */
export const selectorSchema = z.strictObject({
  nodes: hostRange.optional().describe("Node names or host ranges"),
  domain: z.string().min(1).optional().describe("The nodes' domain"),
  labels: labelsSchema.optional().describe("Labels that they all have"),
});

export type Selector = z.output<typeof selectorSchema>;

export interface Selectable {
  readonly name: string;
  readonly domain: string;
  readonly labels: Labels;
}

export function selects({ nodes, domain, labels = {} }: Selector, node: Selectable): boolean {
  return (
    (nodes === undefined || nodes.has(node.name)) &&
    (domain === undefined || domain === node.domain) &&
    Object.entries(labels).every(([key, value]) => node.labels[key] === value)
  );
}
