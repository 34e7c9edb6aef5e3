import * as z from "zod";
import { parsedBy } from "../../../shared/config/fields.ts";
import { probeFacts } from "../../../shared/facts/catalogue.ts";
import { parseTimeOrAge } from "../../../shared/time-text.ts";
import { shownTo } from "../../actions/action-routes.ts";
import type { ActionJson } from "../../actions/record.ts";
import type { Core } from "../../core.ts";
import type { FleetEvent } from "../../events.ts";
import { eventJson, type EventJson } from "../../fleet/event-json.ts";
import type { ElectionDetail } from "../../tree/appointments.ts";
import { route, type Route } from "../routes.ts";
import { actionShape, eventShape } from "../shapes.ts";
import { FleetOrder } from "./fleet-order.ts";
import { nodeFilter } from "./protocol.ts";
import { Scene, type ActionSource } from "./scene.ts";
import { snapshotRoutes } from "./snapshot-routes.ts";
import { searchTimeline } from "./timeline-search.ts";

const MOST_CANDIDATES = 12;

export interface TimelineEntry extends EventJson {
  /** For an event about an action: that action as it stands now. */
  action?: ActionJson;
}

/** In the timeline an election lists only its leading candidates. */
export type ElectionExcerpt = ElectionDetail & { candidateCount: number };

const time = z.string().transform(parsedBy((text) => parseTimeOrAge(text, Date.now())));
const id = z.coerce.number().int().min(0);
const timelineQuery = z.object({
  search: nodeFilter.search,
  kinds: z.string().max(256).optional().describe("Separated by commas"),
  node: z.string().max(256).optional(),
  nodes: z.string().optional().describe("Names or a host range, in place of node"),
  whole: z.stringbool().default(false).describe("List every candidate of an election"),
  since: time.optional(),
  until: time.optional(),
  after: id.optional().describe("Only events with a higher id"),
  before: id.optional().describe("Only events with a lower id"),
  limit: id.min(1).max(1000).default(100),
});

function excerpt(event: FleetEvent): FleetEvent {
  if (event.kind !== "election") return event;
  const { candidates, ...detail } = event.detail as ElectionDetail;
  const leading = candidates.filter(({ node }, place) => place < MOST_CANDIDATES || node === detail.aggregator);
  return { ...event, detail: { ...detail, candidates: leading, candidateCount: candidates.length } };
}

const actionIdOf = ({ kind, detail }: FleetEvent): string | undefined =>
  kind === "action" ? (detail as { id?: string } | undefined)?.id : undefined;

/** What the pages ask for beside the subjects' own routes. */
export function viewRoutes(core: Core, actions: ActionSource): Route[] {
  const { fleet, database } = core;
  return [
    ...snapshotRoutes(core, actions),
    route({
      method: "GET",
      path: "/timeline",
      scope: "read",
      summary: "Search the events, newest first, each action with its present outcome",
      query: timelineQuery,
      answer: z.array(eventShape.extend({ action: actionShape.optional() })),
      async handle({ query, request, may }) {
        const one = query.node === undefined ? undefined : [fleet.named(query.node)?.id ?? -1];
        const nodes = query.nodes === undefined ? one : fleet.inRange(query.nodes).map(({ id }) => id);
        const events = await searchTimeline(
          database,
          { ...query, nodes, kinds: query.kinds?.split(",") },
          request.signal,
        );
        const ids = events.flatMap((event) => actionIdOf(event) ?? []);
        const logged = new Map(shownTo(may, actions.recent(ids.length, { ids })).map((action) => [action.id, action]));
        return events.map((event) => ({
          ...eventJson(query.whole ? event : excerpt(event), fleet),
          action: logged.get(actionIdOf(event)!),
        }));
      },
    }),
    route({
      method: "GET",
      path: "/matches",
      scope: "read",
      summary: "Name the nodes that a search finds",
      query: z.object({ ...nodeFilter, attention: z.stringbool().default(false) }),
      answer: z.array(z.string()),
      handle({ query }) {
        const order = new FleetOrder(new Scene(core, actions));
        return order.of({ ...query, sort: "name", descending: false }, performance.now()).nodes.map(({ name }) => name);
      },
    }),
    route({
      method: "GET",
      path: "/probe-facts",
      scope: "read",
      summary: "List the facts that can be charted, mapped and sorted by",
      answer: z.array(
        z.object({
          name: z.string(),
          type: z.enum(["number", "boolean", "string"]),
          unit: z.string(),
          description: z.string(),
          probe: z.string(),
          param: z.string().optional(),
          values: z.array(z.string()).optional(),
        }),
      ),
      handle: () =>
        [...probeFacts.values()].map(({ name, type, unit, description, probe, param, values }) => {
          return { name, type, unit, description, probe, param, values };
        }),
    }),
  ];
}
