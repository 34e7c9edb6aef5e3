import * as z from "zod";
import { isUrgent } from "../../../shared/alert.ts";
import { secret } from "../../../shared/config/secret.ts";
import { anyUrl, call } from "../http.ts";
import { isOpen, type Entry, type Item } from "../notice.ts";
import { period, type Receiver, type ReceiverSchema } from "./receiver.ts";

const API_PATH = "/api/v2/alerts";
const ALERTS_PER_REQUEST = 1000;
/** Alertmanager calls an alert resolved at its `endsAt`. This is long, so that a collector's restart is no recovery. */
const LEAST_LIFE_MS = 3_600_000;
/** Longer than its usual grouping wait, within which an alert that ends reaches nobody. */
const TEST_LIFE_MS = 120_000;

/** Before 0.27 it refuses any other name, and names that start with two underscores are reserved. */
function labelName(name: string): string {
  return name.replaceAll(/\W/g, "_").replace(/^_+|^(?=\d)|^$/, "_");
}

/** The labels are an alert's identity there. `alert_key` keeps apart those that the rest would merge. */
function labelsOf(item: Item): Record<string, string | undefined> {
  const given = Object.entries({ ...item.labels, ...item.instance });
  return {
    ...Object.fromEntries(given.map(([name, value]) => [labelName(name), value])),
    alertname: item.rule,
    alert_key: item.key,
    node: item.nodeName,
    domain: item.domain,
    level: item.level,
    severity: isUrgent(item) ? "critical" : item.level === "warn" ? "warning" : "info",
  };
}

function alertOf(entry: Entry, viewUrl: string | undefined, lifeMs: number): object {
  const { item, endedAt = Date.now() } = entry;
  const endsAt = isOpen(entry) ? Date.now() + lifeMs : Math.min(endedAt, Date.now());
  return {
    labels: labelsOf(item),
    annotations: { summary: item.message, ...(entry.status === "withdrawn" && { ending: "withdrawn" }) },
    // It refuses an alert that ends before it starts, which a step of the clock could bring about.
    startsAt: new Date(Math.min(item.firedAt, endsAt, Date.now())),
    endsAt: new Date(endsAt),
    generatorURL: viewUrl,
  };
}

export function alertmanager(folder: string): ReceiverSchema {
  return z
    .strictObject({
      type: z.literal("alertmanager").describe("Sends alerts to a Prometheus Alertmanager"),
      url: anyUrl(folder).describe("Its base URL, such as http://alerts.example.org:9093"),
      token: secret(folder).optional().describe("Sent as a bearer token"),
      resendEvery: period.prefault("1m").describe("How often the open alerts are sent again"),
    })
    .transform(({ type, url, token, resendEvery }): Receiver => ({
      type,
      recoveries: true,
      keepsState: true,
      remindMs: Infinity,
      refreshMs: resendEvery,
      async send({ entries, test }, viewUrl, signal) {
        const path = new URL(url.reveal()).pathname.endsWith(API_PATH) ? undefined : API_PATH;
        const lifeMs = test ? TEST_LIFE_MS : Math.max(LEAST_LIFE_MS, 4 * resendEvery);
        for (let from = 0; from < entries.length; from += ALERTS_PER_REQUEST) {
          const alerts = entries.slice(from, from + ALERTS_PER_REQUEST).map((each) => alertOf(each, viewUrl, lifeMs));
          await call({ url, path, token, body: JSON.stringify(alerts) }, signal);
        }
      },
    }));
}
