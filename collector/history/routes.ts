import * as z from "zod";
import { duration, parsedBy } from "../../shared/config/fields.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";
import type { Fact } from "../../shared/facts/fact.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { parseTimeOrAge } from "../../shared/time-text.ts";
import { newRoutes, queryOf, type Routes } from "../api/routes.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { History } from "./history.ts";
import { answerQuery } from "./query.ts";
import { nextTurn, turnIsOver } from "./turns.ts";
import { byName } from "../fleet/name-order.ts";

const time = z.string().transform(parsedBy((text) => parseTimeOrAge(text, Date.now())));

const request = z.object({
  fact: z.string({ error: "name a fact, such as cpu.busyPercent" }),
  nodes: z.string().optional(),
  since: time.optional(),
  until: time.optional(),
  step: duration.refine((ms) => ms > 0, "must be at least 1ms").optional(),
  param: z.string().optional(),
});

const DEFAULT_RANGE_MS = 600_000;

function factNamed(name: string): Fact {
  const fact = probeFacts.get(name);
  if (fact) return fact;
  if (name === "node.state") throw new Refusal("node.state has no readings; `wakeherd events` lists its changes");
  const remedy = suggest(name, [...probeFacts.keys()]) || "; `wakeherd facts` lists them";
  throw new Refusal(`no recorded fact is named "${name}"${remedy}`);
}

/** The value in `/home` or `mount=/home`. */
function paramValue(fact: Fact, text: string): string {
  if (!fact.param) throw new Refusal(`${fact.name} has no parameter, since a node has it only once`);
  const [, key, value] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined || key === fact.param) return value ?? text;
  throw new Refusal(`the parameter of ${fact.name} is "${fact.param}", not "${key}"`);
}

export function historyRoutes(history: History, fleet: Fleet): Routes {
  return newRoutes().get("/query", async (context) => {
    const asked = queryOf(context, request);
    const fact = factNamed(asked.fact);
    const to = asked.until ?? Date.now();
    const from = asked.since ?? to - DEFAULT_RANGE_MS;
    if (from > to) throw new Refusal("since is later than until; swap them");
    const nodes = asked.nodes === undefined ? [...fleet.all()] : fleet.inRange(asked.nodes);
    nodes.sort((a, b) => byName.compare(a.name, b.name));
    const param = asked.param === undefined ? undefined : paramValue(fact, asked.param);
    const query = { fact, nodes, from, to, stepMs: asked.step, param };
    const pieces = (await answerQuery(history, query, context.req.raw.signal)).values();
    const body = new ReadableStream<Uint8Array>({
      async pull(controller) {
        if (turnIsOver()) await nextTurn();
        const { done, value } = pieces.next();
        if (done) controller.close();
        else controller.enqueue(Buffer.from(value));
      },
    });
    return context.body(body, 200, { "content-type": "application/json" });
  });
}
