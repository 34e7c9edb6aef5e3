import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { labelsSchema } from "../../shared/config/labels.ts";
import { formatDuration } from "../../shared/duration.ts";
import type { Labels } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { selects } from "../../shared/selector.ts";
import { suggest } from "../../shared/suggest.ts";
import { iso } from "../../shared/time-text.ts";
import { route, type Route } from "../api/routes.ts";
import { labelsShape, timeShape } from "../api/shapes.ts";
import type { Core } from "../core.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { Driver } from "./driver.ts";
import type { Silence } from "./silences.ts";

const MOST_SILENCES = 1000;

const text = z.string();

const silenceShape = z
  .object({
    id: text,
    nodes: z.array(text).optional(),
    domain: text.optional(),
    labels: labelsShape.optional(),
    rule: text.optional(),
    until: timeShape,
    by: text,
    reason: text,
  })
  .meta({ id: "Silence" });
export type SilenceJson = z.infer<typeof silenceShape>;

/** All that is holding actions back, or will. */
const gateShape = z
  .object({
    dryRun: z.boolean(),
    pause: z.object({ by: text, reason: text, since: timeShape, until: timeShape.nullable() }).nullable(),
    storms: z.array(z.object({ phase: text, reason: text, until: timeShape.nullable() })),
    silences: z.array(silenceShape),
    maintenance: z.array(z.object({ name: text, open: z.boolean(), start: timeShape, end: timeShape })),
    budgets: z.array(z.object({ name: text, members: z.int(), available: z.int(), keep: z.int(), inFlight: z.int() })),
    inFlight: z.int(),
    concurrency: z.int(),
    waiting: z.int(),
    proposed: z.int(),
  })
  .meta({ id: "Gate" });
export type GateJson = z.infer<typeof gateShape>;

const silenceJson = (silence: Silence): SilenceJson => ({ ...silence, until: iso(silence.until) });

const reason = z.string().max(500).default("");
const length = duration.refine((ms) => ms > 0, "must be longer than 0s");
const silenceBody = z
  .strictObject({
    nodes: z.string().optional(),
    domain: z.string().min(1).optional(),
    labels: labelsSchema.optional(),
    rule: z.string().min(1).max(500).optional(),
    all: z.boolean().default(false),
    for: length.prefault("1h"),
    reason,
  })
  .refine(
    ({ all, nodes, domain, labels = {}, rule }) =>
      all !== Boolean(nodes || domain || rule || Object.keys(labels).length),
    'give either "all", or some of "nodes", "domain", "labels" and "rule"',
  );

/** A silence that covers no node is a slip, and would hold nothing back. */
function checkScope(fleet: Fleet, domain: string | undefined, labels: Labels | undefined): void {
  const nodes = [...fleet.all()];
  const domains = [...new Set(nodes.map((node) => node.domain))];
  if (domain && !domains.includes(domain))
    throw new Refusal(`no domain is named "${domain}"${suggest(domain, domains)}`);
  if (labels && !nodes.some((node) => selects({ domain, labels }, node))) {
    throw new Refusal(`no node${domain ? ` in ${domain}` : ""} has the labels ${JSON.stringify(labels).slice(0, 200)}`);
  }
}

function gateJson(driver: Driver): GateJson {
  const { config, pause, storm, silences, budgets, flights, jobs } = driver.gate;
  const { now, wall } = driver.moment();
  const listed = silences.list(wall);
  const outcomes = [...jobs.all()].map(({ entry }) => entry?.outcome);
  return {
    dryRun: config.dryRun,
    pause: pause ? { ...pause, since: iso(pause.since), until: pause.until ? iso(pause.until) : null } : null,
    storms: storm.all().map((brake) => ({ ...brake, until: brake.until ? iso(brake.until - now + wall) : null })),
    silences: listed.silences.map(silenceJson),
    maintenance: listed.openings.map(({ name, start, end }) => ({
      name,
      open: start <= wall,
      start: iso(start),
      end: iso(end),
    })),
    budgets: budgets.tallies().map(({ name, members, keep, available, inFlight }) => ({
      name,
      members,
      keep,
      available: available.size,
      inFlight: inFlight.size,
    })),
    inFlight: flights.size,
    concurrency: config.concurrency,
    waiting: outcomes.filter((outcome) => outcome === "pending").length,
    proposed: outcomes.filter((outcome) => outcome === "proposed").length,
  };
}

/** The pause, the silences, and the state of the gate. */
export function gateRoutes({ fleet, database, events }: Core, driver: Driver): Route[] {
  const { gate } = driver;
  /** A hold takes effect also while the disk is full, since that is the safe side, but its author has to know. */
  const commit = (actor: string, message: string): void => {
    events.record({ kind: "gate", actor, message });
    driver.decide();
    if (!database.flush()) {
      throw new Refusal(
        `that is in force, but would not outlast a restart: cannot write the database (${database.fault})`,
      );
    }
  };

  return [
    route({
      method: "GET",
      path: "/gate",
      scope: "read",
      summary: "Show all that holds actions back",
      answer: gateShape,
      handle() {
        driver.decide();
        return gateJson(driver);
      },
    }),
    route({
      method: "POST",
      path: "/gate/pause",
      scope: "operate",
      summary: "Pause all actions",
      body: z.strictObject({ for: length.optional(), reason }),
      answer: gateShape,
      handle({ body, actor: by }) {
        const since = Date.now();
        gate.setPause({ by, reason: body.reason, since, until: body.for && since + body.for });
        commit(
          by,
          `${by} paused all actions${body.for ? ` for ${formatDuration(body.for)}` : ""}${body.reason && `: ${body.reason}`}`,
        );
        return gateJson(driver);
      },
    }),
    route({
      method: "POST",
      path: "/gate/resume",
      scope: "operate",
      summary: "End the pause",
      answer: gateShape,
      handle({ actor }) {
        if (gate.pause) {
          gate.setPause(undefined);
          commit(actor, `${actor} ended the pause of all actions`);
        }
        return gateJson(driver);
      },
    }),
    route({
      method: "GET",
      path: "/silences",
      scope: "read",
      summary: "List the silences in force",
      answer: z.array(silenceShape),
      handle: () => gate.silences.list(Date.now()).silences.map(silenceJson),
    }),
    route({
      method: "POST",
      path: "/silences",
      scope: "operate",
      summary: "Begin a silence",
      body: silenceBody,
      answer: silenceShape,
      handle({ body: { nodes, domain, labels, rule, reason: why, for: ms }, actor: by }) {
        checkScope(fleet, domain, labels);
        if (gate.silences.list(Date.now()).silences.length >= MOST_SILENCES) {
          throw new Refusal(`there are ${MOST_SILENCES} silences already; end some, or cover more nodes with one`);
        }
        const names = nodes ? fleet.inRange(nodes).map(({ name }) => name) : undefined;
        const silence = gate.silences.add({
          nodes: names,
          domain,
          labels,
          rule,
          until: Date.now() + ms,
          by,
          reason: why,
        });
        commit(by, `${by} began silence ${silence.id} for ${formatDuration(ms)}${why && `: ${why}`}`);
        return silenceJson(silence);
      },
    }),
    route({
      method: "DELETE",
      path: "/silences/:id",
      scope: "operate",
      summary: "End a silence",
      params: z.object({ id: text }),
      answer: silenceShape,
      handle({ params: { id }, actor }) {
        const silence = gate.silences.end(id);
        if (!silence) throw new Refusal(`there is no silence ${id}; \`wakeherd silence --list\` shows those in force`);
        commit(actor, `${actor} ended silence ${id}`);
        return silenceJson(silence);
      },
    }),
  ];
}
