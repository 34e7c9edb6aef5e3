import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";
import { Allowance } from "../api/allowance.ts";
import { route, type Route } from "../api/routes.ts";
import { desktopsJson, desktopsShape, jobJson, jobShape, workersJson, workersShape } from "./json.ts";
import type { Queue } from "./queue.ts";
import { JOB_STATES, type JobRecord } from "./records.ts";
import { submission, submit } from "./submit.ts";

const params = z.object({ id: z.coerce.number().int().min(1) });
const states = z
  .string()
  .transform((list) => list.split(","))
  .pipe(z.array(z.enum(JOB_STATES)));

const outputShape = z.object({
  job: jobShape,
  chunks: z.array(
    z.object({ id: z.int(), rank: z.int().describe("Which of its workers printed it"), text: z.string() }),
  ),
});

export type OutputJson = z.infer<typeof outputShape>;

export function queueRoutes(queue: Queue): Route[] {
  // A flood of jobs must not push all else out of the events. Each job names its user anyway.
  const announcing = new Allowance(20, 10_000);
  const find = (id: number): JobRecord => {
    const { jobs, store } = queue.ledger;
    // So that a job which has just ended is read with all its output.
    store.commit();
    const record = jobs.get(id)?.record ?? store.job(id);
    if (!record) throw new HTTPException(404, { message: `there is no job ${id}` });
    return record;
  };
  return [
    route({
      method: "POST",
      path: "/jobs",
      scope: "jobs",
      summary: "Submit a job. If it cannot meet its deadline the answer is 409, with `error` and `earliestDeadline`.",
      body: submission,
      mostBodyKiB: 16,
      answer: jobShape,
      async handle({ body, actor }) {
        const result = await submit(queue, body, actor);
        if ("error" in result) return Response.json(result, { status: 409 });
        if (announcing.take(actor, performance.now()) === 0) {
          queue.core.events.record({
            kind: "job",
            actor,
            message: `${actor} submitted job ${result.id} to ${result.type}`,
          });
        }
        return jobJson(queue, result, true);
      },
    }),
    route({
      method: "GET",
      path: "/jobs",
      scope: "read",
      summary: "List jobs, the latest first",
      query: z.object({
        state: states.optional().describe("One or several, between commas"),
        user: z.string().optional(),
        limit: z.coerce.number().int().min(1).max(10_000).default(100),
      }),
      answer: z.array(jobShape),
      handle: ({ query: { state = JOB_STATES, user, limit }, may }) =>
        queue.ledger.store.list(state, user, limit).map((record) => jobJson(queue, record, may("jobs"))),
    }),
    route({
      method: "GET",
      path: "/jobs/:id",
      scope: "read",
      summary: "Show a job",
      params,
      answer: jobShape,
      handle: ({ params: { id }, may }) => jobJson(queue, find(id), may("jobs")),
    }),
    route({
      method: "GET",
      path: "/jobs/:id/output",
      scope: "jobs",
      summary: "Read a job's output. It is complete once the job has ended and no chunk is left.",
      params,
      query: z.object({ after: z.coerce.number().int().min(0).default(0).describe("The id of the last chunk read") }),
      answer: outputShape,
      handle: ({ params: { id }, query }) => ({
        job: jobJson(queue, find(id), true),
        chunks: queue.ledger.store.output(id, query.after),
      }),
    }),
    route({
      method: "DELETE",
      path: "/jobs/:id",
      scope: "jobs",
      summary: "Cancel a job",
      params,
      answer: jobShape,
      async handle({ params: { id }, actor }) {
        const record = find(id);
        const live = queue.ledger.jobs.get(id);
        if (!live)
          throw new Refusal(`job ${id} has already ${record.state === "cancelled" ? "been " : ""}${record.state}`);
        queue.ledger.end(live, "cancelled", Date.now(), { reason: `${actor} cancelled it` });
        queue.core.events.record({ kind: "job", actor, message: `${actor} cancelled job ${id} of ${record.user}` });
        if (await queue.settle()) return jobJson(queue, record, true);
        throw new Refusal(`it takes effect once the collector can write to its database: ${queue.ledger.store.fault}`);
      },
    }),
    route({
      method: "GET",
      path: "/workers",
      scope: "read",
      summary: "List the worker types and their workers",
      answer: workersShape,
      handle: () => workersJson(queue),
    }),
    route({
      method: "GET",
      path: "/desktops",
      scope: "read",
      summary: "List the desktops of the next two days' classes, with each seat's address",
      answer: desktopsShape,
      handle: ({ may }) => desktopsJson(queue, may("jobs")),
    }),
  ];
}
