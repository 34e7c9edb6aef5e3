import * as z from "zod";
import { secret } from "../../../shared/config/secret.ts";
import { anyUrl, call } from "../http.ts";
import type { Entry, Notice } from "../notice.ts";
import { bodyOf, byImportance, titleOf } from "../wording.ts";
import { wishesOf, wishFields, type Receiver, type ReceiverSchema } from "./receiver.ts";

const MOST_ALERTS = 1000;
const MOST_TEXT_BYTES = 4000;

function alertOf({ status, item, endedAt, covers, flapping = false }: Entry): object {
  const { key, rule, level, nodeName, domain, labels, instance, message, evidence } = item;
  return {
    status,
    key,
    rule,
    level,
    node: nodeName ?? null,
    domain: domain ?? null,
    labels,
    instance,
    message,
    evidence,
    firedAt: new Date(item.firedAt),
    endedAt: endedAt === undefined ? null : new Date(endedAt),
    covers: covers?.count ?? 0,
    flapping,
  };
}

function payloadOf(notice: Notice, viewUrl: string | undefined): object {
  const kept = new Set(byImportance(notice.entries).slice(0, MOST_ALERTS));
  return {
    version: 1,
    id: notice.id,
    test: notice.test ?? false,
    time: new Date(notice.time),
    title: titleOf(notice),
    text: bodyOf(notice, viewUrl, MOST_TEXT_BYTES),
    url: viewUrl ?? null,
    alerts: notice.entries.filter((entry) => kept.has(entry)).map(alertOf),
    omitted: notice.entries.length - kept.size,
  };
}

export function webhook(folder: string): ReceiverSchema {
  const headerName = z.string().regex(/^[\w-]+$/, "must be a header name, such as X-Api-Key");
  return z
    .strictObject({
      type: z.literal("webhook").describe("Posts JSON"),
      url: anyUrl(folder).describe("Where it is posted"),
      token: secret(folder).optional().describe("Sent as a bearer token"),
      headers: z
        .record(headerName, secret(folder), { error: "must map header names to secrets" })
        .default({})
        .describe("Headers of the request"),
      ...wishFields,
    })
    .transform(({ type, url, token, headers, ...wishes }): Receiver => ({
      type,
      ...wishesOf(wishes),
      keepsState: true,
      send(notice, viewUrl, signal) {
        const own = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, value.reveal()]));
        const body = JSON.stringify(payloadOf(notice, viewUrl));
        return call({ url, token, headers: { ...own, "idempotency-key": notice.id }, body }, signal);
      },
    }));
}
