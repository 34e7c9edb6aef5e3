import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { CHECKS, VERDICTS } from "../../shared/doctor/finding.ts";
import { SUBJECTS } from "../../shared/doctor/summary.ts";
import { route, type Route } from "../api/routes.ts";
import { nodesShape } from "../api/shapes.ts";
import type { Examine } from "./start.ts";

const textOrNull = z.string().nullable();

const findingJson = z.object({
  subject: z.enum(SUBJECTS),
  check: z.enum(CHECKS),
  verdict: z.enum(VERDICTS),
  nodes: textOrNull,
  count: z.int(),
  message: z.string(),
  detail: textOrNull,
  remedy: textOrNull,
  command: textOrNull,
});

export function doctorRoutes(examine: Examine): Route[] {
  return [
    route({
      method: "POST",
      path: "/doctor",
      // It changes nothing, but it has the collector log in to every node.
      scope: "operate",
      summary: "Examine the collector and its nodes, and say how to fix what is wrong",
      body: z.strictObject({
        nodes: nodesShape.optional(),
        within: duration.refine((ms) => ms >= 1 && ms <= 3_600_000, "must be from 1ms to 1h").prefault("2m"),
      }),
      answer: z.array(findingJson),
      handle: ({ body: { nodes, within }, request }) => examine(nodes, within, request.signal),
    }),
  ];
}
