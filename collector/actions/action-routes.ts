import * as z from "zod";
import { type AnyAction, describeAction } from "../../shared/action.ts";
import { duration, hostRange } from "../../shared/config/fields.ts";
import { Refusal } from "../../shared/refusal.ts";
import { route, type Caller, type Route } from "../api/routes.ts";
import { actionShape, nodesShape } from "../api/shapes.ts";
import type { Core } from "../core.ts";
import type { Driver } from "./driver.ts";
import type { Person } from "./job.ts";
import type { ActionJson } from "./record.ts";
import { approve, openEntryOf, preview, reject, request } from "./requests.ts";

const MOST_LISTED = 100_000;
/** Requests that wait are held in memory, so a script in a loop must not pile them up without end. */
const MOST_JOBS = 100_000;

const name = z.string().min(1).max(255);
const ids = z
  .array(z.string().regex(/^\d{1,15}$/, "an action's id is a number"))
  .min(1)
  .max(MOST_LISTED);

const actionJson = z.discriminatedUnion("type", [
  z.strictObject({ type: z.enum(["restart", "start", "stop"]), service: name }),
  z.strictObject({ type: z.enum(["reboot", "power-cycle", "uncordon"]) }),
  z.strictObject({ type: z.enum(["cordon", "drain"]), reason: z.string().trim().max(500).optional() }),
  z.strictObject({ type: z.literal("wake"), for: duration.optional() }),
  z.strictObject({ type: z.literal("shutdown"), suspend: z.boolean().optional() }),
  z.strictObject({ type: z.literal("run"), command: name }),
]);

/** An action as the API takes it. */
export type AskedAction = z.input<typeof actionJson>;

const actionSchema = actionJson.transform((action): AnyAction =>
  action.type === "wake" ? { type: "wake", holdMs: action.for } : action,
);

const terms = {
  force: z.boolean().default(false),
  within: duration.prefault("1h"),
  drain: z
    .boolean()
    .default(true)
    .describe("A shutdown, reboot or power cycle waits for all work to leave; if false, only for jobs"),
};
const requestBody = z.strictObject({
  nodes: nodesShape,
  action: actionSchema,
  dryRun: z.boolean().default(false),
  ...terms,
});

const listQuery = z.object({
  nodes: hostRange.optional(),
  rule: z.string().optional(),
  open: z.stringbool().optional(),
  since: duration.optional(),
  limit: z.coerce.number().int().min(1).max(MOST_LISTED).default(1000),
});

const answer = z.array(actionShape);

const counted = (entries: readonly string[]): string =>
  entries.length === 1 ? `action ${entries[0]}` : `${entries.length} actions`;

/** A command may print anything, secrets too, so its output is for those who may run it. */
export function shownTo(may: Caller["may"], actions: ActionJson[]): ActionJson[] {
  return may("operate") ? actions : actions.map((action) => ({ ...action, output: undefined }));
}

/** The action log, and what a person can ask of the gate. */
export function actionRoutes({ fleet, database, events }: Core, driver: Driver): Route[] {
  const { gate, journal } = driver;
  const personOf = (
    actor: string,
    { force, within, drain }: { force: boolean; within: number; drain: boolean },
  ): Person => ({
    name: actor,
    force,
    noDrain: !drain,
    until: driver.moment().now + Math.max(within, 1000),
  });
  const decided = async (entries: readonly string[]): Promise<ActionJson[]> => {
    await driver.decideAll();
    return journal.find(entries);
  };
  const record = (actor: string, deed: string, entries: readonly string[]): void =>
    events.record({ kind: "request", actor, message: `${actor} ${deed}`, detail: { actions: entries.slice(0, 100) } });
  const needJournal = (): void => database.writeOrRefuse(() => {});

  return [
    route({
      method: "GET",
      path: "/actions",
      scope: "read",
      summary: "List the action log",
      query: listQuery,
      answer,
      handle: ({ query: { nodes, since, ...filter }, may }) =>
        shownTo(may, journal.list({ ...filter, nodes: nodes && [...nodes], since: since && Date.now() - since })),
    }),
    route({
      method: "POST",
      path: "/actions/find",
      scope: "read",
      summary: "Give entries of the action log by id",
      body: z.strictObject({ ids }),
      answer,
      handle: async ({ body, may }) => shownTo(may, await journal.find(body.ids)),
    }),
    route({
      method: "POST",
      path: "/actions",
      scope: "operate",
      summary: "Ask for an action on some nodes or, with dryRun, what the gate would say",
      body: requestBody,
      answer,
      async handle({ body, actor }) {
        // A request is decided after what is due, and a preview has to wait for that.
        if (body.dryRun) await driver.decideAll();
        else driver.decide();
        const nodes = fleet.inRange(body.nodes);
        const person = personOf(actor, body);
        if (body.dryRun) return preview(gate, driver.moment(), nodes, body.action, person);
        if (gate.jobs.size + nodes.length > MOST_JOBS) throw new Refusal(`over ${MOST_JOBS} actions would be waiting`);
        needJournal();
        const entries = request(gate, driver.moment(), nodes, body.action, person);
        const where = nodes.length === 1 ? nodes[0]!.name : `${nodes.length} nodes`;
        record(
          actor,
          `asked for "${describeAction(body.action)}" on ${where}${body.force ? ", with force" : ""}${body.drain ? "" : ", without a drain"}`,
          entries,
        );
        return decided(entries);
      },
    }),
    route({
      method: "POST",
      path: "/actions/approve",
      scope: "operate",
      summary: "Approve proposals",
      body: z.strictObject({ ids, ...terms }),
      answer,
      handle({ body, actor }) {
        driver.decide();
        needJournal();
        approve(gate, driver.moment(), body.ids, personOf(actor, body));
        record(actor, `approved ${counted(body.ids)}${body.force ? ", with force" : ""}`, body.ids);
        return decided(body.ids);
      },
    }),
    route({
      method: "POST",
      path: "/actions/reject",
      scope: "operate",
      summary: "Reject proposals, or call off actions that wait",
      body: z.strictObject({ ids: z.union([ids, z.literal("all")]), reason: z.string().max(500).default("") }),
      answer,
      handle({ body, actor }) {
        const chosen =
          body.ids === "all" ? [...gate.jobs.all()].flatMap((job) => openEntryOf(job)?.id ?? []) : body.ids;
        reject(gate, driver.moment(), chosen, actor, body.reason);
        if (chosen.length > 0) record(actor, `rejected ${counted(chosen)}${body.reason && `: ${body.reason}`}`, chosen);
        return decided(chosen);
      },
    }),
  ];
}
