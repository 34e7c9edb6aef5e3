import * as z from "zod";
import { route, type Route } from "../api/routes.ts";
import { placementJson, reportJson, runJson, wishJson } from "./json.ts";
import type { Placer } from "./placer.ts";
import { LEASE_SECONDS, type Runs } from "./runs.ts";

export function placementRoutes(placer: Placer, runs: Runs): Route[] {
  return [
    route({
      method: "POST",
      path: "/place",
      scope: "operate",
      summary: "Have the free hosts measure their latency, and find the closest sets. Nothing is woken or reserved.",
      body: wishJson,
      answer: placementJson,
      handle: ({ body }) => placer.place(body),
    }),
    route({
      method: "POST",
      path: "/runs",
      scope: "operate",
      summary: "Begin an MPI run, for which hosts are then woken, measured and reserved",
      body: z.strictObject({ program: z.string().min(1).max(255), wish: wishJson }),
      answer: runJson,
      handle({ body, actor }) {
        const run = runs.begin(body.program, body.wish, actor);
        void placer.serve(run);
        return run;
      },
    }),
    route({
      method: "PUT",
      path: "/runs/:id",
      scope: "operate",
      summary: `Report on one's own run, which keeps its hosts reserved for another ${LEASE_SECONDS} s`,
      params: z.object({ id: z.coerce.number().int() }),
      body: reportJson,
      answer: runJson,
      handle: ({ params, body, actor }) => runs.report(params.id, body, actor),
    }),
    route({
      method: "GET",
      path: "/runs",
      scope: "read",
      summary: "List the MPI runs: the open ones, and then the latest",
      query: z.object({ limit: z.coerce.number().int().min(1).default(20) }),
      answer: z.array(runJson),
      handle: ({ query }) => runs.list(query.limit),
    }),
  ];
}
