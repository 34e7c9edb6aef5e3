import * as z from "zod";
import { MOST_ENTRIES } from "../../shared/config/entries.ts";
import { deploymentName, instanceNumber, sizeShape, templateName } from "../../shared/deployments/fields.ts";
import { MOST_REPLICAS_A_NODE, REPORTED_PHASES, type ReplicaReport } from "../../shared/deployments/notes.ts";

const word = z.string().max(64);
const sentence = z.string().transform((text) => text.slice(0, 500));

const spec = z.object({
  id: word,
  deployment: deploymentName,
  template: templateName,
  instance: instanceNumber,
  requests: sizeShape,
  revision: word,
  round: z.int().min(0),
});

/** A node's report is checked like any input. */
export const reportSchema: z.ZodType<ReplicaReport> = z.object({
  templates: z.array(templateName).max(MOST_ENTRIES),
  replicas: z.array(z.object({ spec, phase: z.enum(REPORTED_PHASES), detail: sentence })).max(MOST_REPLICAS_A_NODE),
  stopped: z.array(word).max(2 * MOST_REPLICAS_A_NODE),
  follows: z
    .array(z.object({ deployment: deploymentName, edition: z.int(), fault: sentence.optional() }))
    .max(MOST_ENTRIES),
});
