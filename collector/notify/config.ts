import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import type { Secret } from "../../shared/config/secret.ts";
import { suggest } from "../../shared/suggest.ts";
import { anyUrl } from "./http.ts";
import { alertmanager } from "./receivers/alertmanager.ts";
import { email } from "./receivers/email.ts";
import { ntfy } from "./receivers/ntfy.ts";
import { period, type Receiver } from "./receivers/receiver.ts";
import { slack } from "./receivers/slack.ts";
import { webhook } from "./receivers/webhook.ts";
import { routeSchema, type Route } from "./routing.ts";

export const RECEIVER_KINDS = { alertmanager, email, ntfy, slack, webhook };

/** Durations are in ms. */
export interface NotifyConfig {
  receivers: Record<string, Receiver>;
  routes: Route[];
  groupWait: number;
  timeout: number;
  retry: { first: number; longest: number; giveUpAfter: number };
  heartbeat?: { url: Secret; every: number };
}

const timerPeriod = period.refine((ms) => ms <= 86_400_000, "must be at most 1d");

/** The usual message for a wrong type quotes the value, which here could be a URL with a token. */
function expecting(shape: string): { error: string } {
  return { error: `must be an {object} ${shape}` };
}

function receiverSchema(folder: string): z.ZodType<Receiver> {
  const [first, ...rest] = Object.values(RECEIVER_KINDS).map((kind) => kind(folder));
  return z.discriminatedUnion("type", [first!, ...rest], {
    error: ({ code }) =>
      code === "invalid_union"
        ? `must be one of ${Object.keys(RECEIVER_KINDS).join(", ")}`
        : 'must be an {object} with a "type"',
  });
}

function checkRoutes({ routes, receivers }: NotifyConfig, context: z.core.$RefinementCtx): void {
  const names = Object.keys(receivers);
  for (const [index, { to }] of routes.entries()) {
    for (const name of to.filter((each) => !names.includes(each))) {
      const message = `no receiver is named "${name}"${suggest(name, names)}`;
      context.addIssue({ code: "custom", path: ["routes", index, "to"], message });
    }
  }
}

/** The collector config's `notify` key. Paths in it are relative to `folder`. */
export function notifyConfig(folder: string): z.ZodType<NotifyConfig> {
  const name = z.string().regex(/^\w[\w.-]{0,63}$/, "must be a name of at most 64 letters, digits, dots and dashes");
  const keys = {
    receivers: z
      .record(name, receiverSchema(folder), expecting("that gives each receiver a name"))
      .default({})
      .describe("Where notices go, by name"),
    routes: z
      .array(routeSchema)
      .default([])
      .describe("Which alerts go where. Without any, every alert that notifies goes to every receiver."),
    groupWait: duration.prefault("10s").describe("How long news waits for its cause and for others like it"),
    timeout: timerPeriod.prefault("30s").describe("How long one try to send may take"),
    retry: z
      .strictObject({
        first: timerPeriod.prefault("1s").describe("The wait after the first failure"),
        longest: timerPeriod.prefault("2m").describe("The longest wait"),
        giveUpAfter: period.prefault("1d").describe("A notice that is this old is dropped"),
      })
      .prefault({})
      .describe("How a notice that cannot be sent is tried again"),
    heartbeat: z
      .strictObject(
        {
          url: anyUrl(folder).describe("The URL"),
          every: timerPeriod.prefault("1m").describe("How often it is fetched"),
        },
        expecting('with a "url"'),
      )
      .optional()
      .describe("A URL that is fetched regularly while the collector is well"),
  };
  return z
    .strictObject(keys, expecting('with "receivers"'))
    .superRefine(checkRoutes, { when: ({ issues }) => issues.length === 0 })
    .prefault({});
}
