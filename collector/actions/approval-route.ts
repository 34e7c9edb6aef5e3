import * as z from "zod";
import { route, type Route } from "../api/routes.ts";
import type { Actions } from "./start.ts";

export function approvalRoute(actions: Actions): Route {
  return route({
    method: "POST",
    path: "/actions/approve/preview",
    scope: "operate",
    summary: "Say what the gate would do if these proposals were approved now",
    body: z.strictObject({ ids: z.array(z.string().max(15)).min(1).max(1000), force: z.boolean().default(false) }),
    answer: z.array(z.object({ node: z.string(), outcome: z.string(), code: z.string(), reason: z.string() })),
    handle: ({ body, actor }) =>
      actions
        .previewApproval(body.ids, { name: actor, force: body.force, until: Infinity })
        .map(({ node, outcome, code, reason }) => ({ node, outcome, code, reason })),
  });
}
