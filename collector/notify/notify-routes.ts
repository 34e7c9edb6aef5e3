import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { bodyOf, newRoutes, type Routes } from "../api/routes.ts";
import { itemOf, type Notice } from "./notice.ts";
import { newNotice, type Sender } from "./sender.ts";
import { titleOf } from "./wording.ts";

const TEST_RULE = "wakeherd.test";

export interface ReceiverJson {
  name: string;
  type: string;
  waiting: number;
  /** Failures in a row, and the cause of the last. */
  failures: number;
  error: string | null;
}

export interface WaitingJson {
  receiver: string;
  id: string;
  time: string;
  title: string;
  alerts: number;
  /** These two are set on the notice at the head of a queue that is failing. */
  nextTry: string | null;
  error: string | null;
}

export interface TestJson {
  receiver: string;
  type: string;
  ok: boolean;
  error: string | null;
}

function testNotice(actor: string): Notice {
  const now = Date.now();
  const message = `${actor} asked for this test. Nothing is wrong.`;
  const alert = { key: `${TEST_RULE} ${now}`, rule: TEST_RULE, instance: {}, evidence: [], since: now, message };
  const item = itemOf({ ...alert, level: "alarm", state: "firing" }, now, undefined);
  return { ...newNotice([{ status: "firing", item }]), test: true };
}

function waitingIn({ name, outbox, error, nextTryAt }: Sender): WaitingJson[] {
  const nextTry = new Date(Date.now() + Math.max(0, nextTryAt - performance.now())).toISOString();
  return outbox.notices.map((notice, index) => ({
    receiver: name,
    id: notice.id,
    time: new Date(notice.time).toISOString(),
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

export function notifyRoutes(senders: readonly Sender[]): Routes {
  return newRoutes()
    .get("/notify/receivers", (context) => context.json(senders.map(receiverJson)))
    .get("/notify/outbox", (context) => context.json(senders.flatMap(waitingIn)))
    .post("/notify/test", async (context) => {
      const { receiver } = await bodyOf(context, z.strictObject({ receiver: z.string().optional() }));
      if (senders.length === 0) throw new Refusal('the collector\'s config has no receivers; add one under "notify"');
      const chosen = senders.filter(({ name }) => name === (receiver ?? name));
      const names = senders.map(({ name }) => name);
      if (chosen.length === 0) throw new Refusal(`no receiver is named "${receiver}"${suggest(receiver!, names)}`);
      return context.json(await Promise.all(chosen.map((sender) => test(sender, context.get("actor")))));
    });
}
