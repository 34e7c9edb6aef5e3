import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { iso } from "../../shared/time-text.ts";
import { route, type Route } from "../api/routes.ts";
import { timeShape } from "../api/shapes.ts";
import type { EventLog } from "../events.ts";
import { itemOf, type Notice } from "./notice.ts";
import { newNotice, type Sender } from "./sender.ts";
import { titleOf } from "./wording.ts";

const TEST_RULE = "wakeherd.test";

const receiverShape = z.object({
  name: z.string(),
  type: z.string(),
  waiting: z.int(),
  failures: z.int().describe("Failures in a row"),
  error: z.string().nullable().describe("The cause of the last"),
});
export type ReceiverJson = z.infer<typeof receiverShape>;

const waitingShape = z.object({
  receiver: z.string(),
  id: z.string(),
  time: timeShape,
  title: z.string(),
  alerts: z.int(),
  nextTry: timeShape.nullable().describe("Set, like error, on the notice at the head of a queue that is failing"),
  error: z.string().nullable(),
});
export type WaitingJson = z.infer<typeof waitingShape>;

const testShape = z.object({ receiver: z.string(), type: z.string(), ok: z.boolean(), error: z.string().nullable() });
export type TestJson = z.infer<typeof testShape>;

function testNotice(actor: string): Notice {
  const now = Date.now();
  const message = `${actor} asked for this test. Nothing is wrong.`;
  const alert = { key: `${TEST_RULE} ${now}`, rule: TEST_RULE, instance: {}, evidence: [], since: now, message };
  const item = itemOf({ ...alert, level: "alarm", state: "firing" }, now, undefined);
  return { ...newNotice([{ status: "firing", item }]), test: true };
}

function waitingIn({ name, outbox, error, nextTryAt }: Sender): WaitingJson[] {
  const nextTry = iso(Date.now() + Math.max(0, nextTryAt - performance.now()));
  return outbox.notices.map((notice, index) => ({
    receiver: name,
    id: notice.id,
    time: iso(notice.time),
    title: titleOf(notice),
    alerts: notice.entries.length,
    ...(index === 0 && error !== undefined ? { nextTry, error } : { nextTry: null, error: null }),
  }));
}

function receiverJson({ name, receiver, outbox, failures, error }: Sender): ReceiverJson {
  return { name, type: receiver.type, waiting: outbox.notices.length, failures, error: error ?? null };
}

async function test(sender: Sender, actor: string): Promise<TestJson> {
  const error = (await sender.test(testNotice(actor))) ?? null;
  return { receiver: sender.name, type: sender.receiver.type, ok: error === null, error };
}

export function notifyRoutes(senders: readonly Sender[], events: EventLog): Route[] {
  return [
    route({
      method: "GET",
      path: "/notify/receivers",
      scope: "read",
      summary: "List the receivers of notifications",
      answer: z.array(receiverShape),
      handle: () => senders.map(receiverJson),
    }),
    route({
      method: "GET",
      path: "/notify/outbox",
      scope: "read",
      summary: "List the notices that wait to be sent",
      answer: z.array(waitingShape),
      handle: () => senders.flatMap(waitingIn),
    }),
    route({
      method: "POST",
      path: "/notify/test",
      scope: "operate",
      summary: "Send a test notice to one receiver, or to all",
      body: z.strictObject({ receiver: z.string().optional() }),
      answer: z.array(testShape),
      handle({ body: { receiver }, actor }) {
        if (senders.length === 0) throw new Refusal('the collector\'s config has no receivers; add one under "notify"');
        const chosen = senders.filter(({ name }) => name === (receiver ?? name));
        const names = senders.map(({ name }) => name);
        if (chosen.length === 0) throw new Refusal(`no receiver is named "${receiver}"${suggest(receiver!, names)}`);
        events.record({
          kind: "notice",
          actor,
          message: `${actor} asked for a test notice to ${receiver ?? "every receiver"}`,
        });
        return Promise.all(chosen.map((sender) => test(sender, actor)));
      },
    }),
  ];
}
