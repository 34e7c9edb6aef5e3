import * as z from "zod";
import { route, type Route } from "../api/routes.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { History } from "./history.ts";
import { answerQuery } from "./query.ts";
import { Allowance, type Usage } from "./query/allowance.ts";
import { querySeriesSchema } from "./query/answer-schema.ts";
import { queryFrom, requestSchema } from "./query/request.ts";
import { respond } from "./query/respond.ts";
import type { QuerySource } from "./source.ts";

export function historyRoutes(history: History, fleet: Fleet, remote?: QuerySource): Route[] {
  const usage: Usage = { queries: 0, points: 0 };
  return [
    route({
      method: "GET",
      path: "/query",
      scope: "read",
      summary: "A fact's history, by node or aggregated, as JSON or CSV",
      query: requestSchema(history.now),
      answer: z.array(querySeriesSchema),
      async handle({ query: asked, request }) {
        const query = queryFrom(asked, fleet, history.now());
        const allowance = new Allowance(usage, request.signal);
        try {
          return await respond(answerQuery({ history, remote }, query, allowance), query, asked.format, allowance);
        } catch (error) {
          allowance.release();
          throw error;
        }
      },
    }),
  ];
}
