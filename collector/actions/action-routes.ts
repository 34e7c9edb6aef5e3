import * as z from "zod";
import type { AnyAction } from "../../shared/action.ts";
import { duration, hostRange } from "../../shared/config/fields.ts";
import { Refusal } from "../../shared/refusal.ts";
import { bodyOf, newRoutes, queryOf, type Routes } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { Driver } from "./driver.ts";
import type { Person } from "./job.ts";
import type { ActionJson } from "./record.ts";
import { approve, preview, reject, request } from "./requests.ts";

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
  z.strictObject({ type: z.enum(["reboot", "power-cycle"]) }),
  z.strictObject({ type: z.literal("wake"), for: duration.optional() }),
  z.strictObject({ type: z.literal("shutdown"), suspend: z.boolean().optional() }),
  z.strictObject({ type: z.literal("run"), command: name }),
]);

/** An action as the API takes it. */
export type AskedAction = z.input<typeof actionJson>;

const actionSchema = actionJson.transform((action): AnyAction =>
  action.type === "wake" ? { type: "wake", holdMs: action.for } : action,
);

const terms = { force: z.boolean().default(false), within: duration.prefault("1h") };
const requestBody = z.strictObject({
  nodes: z.string(),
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

/** The action log, and what a person can ask of the gate. */
export function actionRoutes({ fleet, database }: Core, driver: Driver): Routes {
  const { gate, journal } = driver;
  const personOf = (actor: string, { force, within }: { force: boolean; within: number }): Person => ({
    name: actor,
    force,
    until: driver.moment().now + Math.max(within, 1000),
  });
  const decided = (entries: readonly string[]): ActionJson[] => {
    driver.decide();
    return journal.list({ ids: entries, limit: entries.length });
  };
  const needJournal = (): void => database.writeOrRefuse(() => {});

  return newRoutes()
    .get("/actions", (context) => {
      const { nodes, since, ...filter } = queryOf(context, listQuery);
      return context.json(journal.list({ ...filter, nodes: nodes && [...nodes], since: since && Date.now() - since }));
    })
    .post("/actions/find", async (context) => {
      const body = await bodyOf(context, z.strictObject({ ids }));
      return context.json(journal.list({ ids: body.ids, limit: MOST_LISTED }));
    })
    .post("/actions", async (context) => {
      const body = await bodyOf(context, requestBody);
      const nodes = fleet.inRange(body.nodes);
      const person = personOf(context.get("actor"), body);
      driver.decide();
      if (body.dryRun) return context.json(preview(gate, driver.moment(), nodes, body.action, person));
      if (gate.jobs.size + nodes.length > MOST_JOBS) throw new Refusal(`over ${MOST_JOBS} actions would be waiting`);
      needJournal();
      return context.json(decided(request(gate, driver.moment(), nodes, body.action, person)));
    })
    .post("/actions/approve", async (context) => {
      const body = await bodyOf(context, z.strictObject({ ids, ...terms }));
      driver.decide();
      needJournal();
      approve(gate, driver.moment(), body.ids, personOf(context.get("actor"), body));
      return context.json(decided(body.ids));
    })
    .post("/actions/reject", async (context) => {
      const body = await bodyOf(
        context,
        z.strictObject({ ids: z.union([ids, z.literal("all")]), reason: z.string().max(500).default("") }),
      );
      const chosen =
        body.ids === "all"
          ? [...gate.jobs.all()].flatMap(({ entry, flight }) => (entry && !flight ? entry.id : []))
          : body.ids;
      reject(gate, driver.moment(), chosen, context.get("actor"), body.reason);
      return context.json(decided(chosen));
    });
}
