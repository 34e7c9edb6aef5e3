import * as z from "zod";
import { labelsSchema } from "../../shared/config/labels.ts";
import { MOST_CANDIDATES, MOST_HOSTS, USUAL_SEARCH_MS } from "../../shared/placement/notes.ts";
import { nodesShape, timeShape } from "../api/shapes.ts";

export const wishJson = z.strictObject({
  hosts: z.int().min(1).max(MOST_HOSTS),
  nodes: nodesShape.max(10_000).optional(),
  domain: z.string().optional(),
  labels: labelsSchema.optional(),
  candidates: z.int().min(1).max(MOST_CANDIDATES).default(1).describe("How many sets to give at most"),
  limitMs: z.int().min(1).max(10_000).default(USUAL_SEARCH_MS).describe("For the search for each set"),
});
export type Wish = z.infer<typeof wishJson>;

const setJson = z.object({ hosts: z.array(z.string()), worstLatencyMs: z.number() });

export const placementJson = setJson.extend({
  exact: z.boolean().describe("No set of the free hosts is better"),
  free: z.int().describe("How many hosts were healthy and free"),
  measured: z.int().describe("How many of those were measured and searched"),
  candidates: z.array(setJson).describe("The best set, and others that leave out a part of it"),
  addresses: z.record(z.string(), z.string()).describe("Where each of their hosts was measured"),
});
export type PlacementJson = z.infer<typeof placementJson>;

const amount = z.number().nonnegative();

const trialJson = z.strictObject({
  iterationMs: amount.optional(),
  predictedMs: amount.optional().describe("The whole run, start-up included"),
  fault: z.string().max(300).optional(),
});
export type TrialJson = z.infer<typeof trialJson>;

const progressJson = z.strictObject({
  iteration: z.number().optional(),
  total: z.number().optional(),
  leftMs: amount.optional(),
  residual: z.number().optional(),
});
export type ProgressJson = z.infer<typeof progressJson>;

export const reportJson = z.strictObject({
  state: z.enum(["testing", "running", "succeeded", "failed", "cancelled"]).optional(),
  trials: z.array(trialJson).max(MOST_CANDIDATES).optional().describe("In the order of the candidates"),
  chosen: z.int().nonnegative().optional().describe("A candidate's index. The other hosts are then released."),
  progress: progressJson.optional(),
  tookMs: amount.optional().describe("The real run, from the start of mpirun to its end"),
  reason: z.string().max(300).optional(),
});
export type Report = z.infer<typeof reportJson>;

export const runJson = z.object({
  ...reportJson.shape,
  id: z.int(),
  program: z.string(),
  actor: z.string(),
  state: z.enum(["placing", "waking", ...reportJson.shape.state.unwrap().options, "lost"]),
  reason: z.string().optional(),
  wish: wishJson,
  reserved: z.array(z.string()),
  placement: placementJson.optional(),
  startedAt: timeShape,
  endedAt: timeShape.optional(),
});
export type RunJson = z.infer<typeof runJson>;
