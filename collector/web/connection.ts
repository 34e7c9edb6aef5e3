import { signal } from "@preact/signals";
import { messageOf } from "../../shared/refusal.ts";
import type { LiveMessage, Subscription, Summary, Topic } from "../api/live/protocol.ts";
import { hasSession, loginFault, session } from "./session.ts";
import { sessionKey } from "./session-key.ts";

/** The collector speaks every second. */
const STALE_AFTER_MS = 4000;
const GIVE_UP_AFTER_MS = 15_000;
const LONGEST_WAIT_MS = 4000;
/** Keeps fast scrolling well under the collector's limit on messages. */
const SEND_EVERY_MS = 30;

export const link = signal<"connecting" | "live" | "stale" | "lost">("connecting");
/** What the collector or the network said when the link was lost, if anything. */
export const linkFault = signal("");
/** The collector's last summary. Its `time` is also when it was last heard from. */
export const summary = signal<Summary | undefined>(undefined);
/** The collector's clock in Unix ms, to the second. The browser's own may be wrong. */
export const now = signal(Date.now());
/** Counts connections, for what must be fetched again after a break. */
export const connections = signal(0);

const wishes: Subscription = {};
const listeners = new Set<(message: LiveMessage, sent: Subscription) => void>();
let sent: Subscription = {};
let socket: WebSocket | undefined;
let heardAt = performance.now();
let clockOffset = 0;
let attempts = 0;
let failures = 0;
let retry: ReturnType<typeof setTimeout> | undefined;
let sending: ReturnType<typeof setTimeout> | undefined;

export function collectorTime(): number {
  return Math.round(performance.now() + clockOffset);
}

/** The listener also gets the subscription that was sent last. Returns its end. */
export function onMessage(listener: (message: LiveMessage, sent: Subscription) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function wishFor<Name extends Topic>(topic: Name, wish: Subscription[Name]): void {
  wishes[topic] = wish;
  sending ??= setTimeout(sendWishes, SEND_EVERY_MS);
}

function sendWishes(): void {
  sending = undefined;
  sent = { ...wishes };
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(sent));
}

function receive(message: LiveMessage): void {
  heardAt = performance.now();
  link.value = "live";
  if (message.topic === "summary") {
    clockOffset = message.time - heardAt;
    if (!summary.value) now.value = message.time;
    summary.value = message;
  }
  for (const listener of listeners) listener(message, sent);
}

function hangUp(): void {
  clearTimeout(retry);
  const old = socket;
  socket = undefined;
  old?.close();
}

function lose(fault: string): void {
  hangUp();
  link.value = "lost";
  linkFault.value = fault;
  const wait = Math.min(LONGEST_WAIT_MS, 250 * 2 ** failures++) * (0.75 + Math.random() / 2);
  retry = setTimeout(() => void connect(), wait);
}

/** Opens the WebSocket if there is a session, and keeps it open for as long as that lasts. */
export async function connect(): Promise<void> {
  const attempt = ++attempts;
  const answer = await hasSession().catch((error: unknown) => (error instanceof TypeError ? "" : messageOf(error)));
  // A login may have overtaken this attempt.
  if (attempt !== attempts) return;
  if (typeof answer === "string") return lose(answer);
  hangUp();
  session.value = answer ? "in" : "out";
  if (!answer) {
    link.value = "connecting";
    summary.value = undefined;
    return;
  }
  loginFault.value = "";
  const url = new URL("api/live", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  // In the address, the key would land in a proxy's log.
  const own = (socket = new WebSocket(url, ["wakeherd", `key.${sessionKey()}`]));
  heardAt = performance.now();
  own.addEventListener("open", () => {
    sendWishes();
    connections.value++;
  });
  own.addEventListener("message", ({ data }) => socket === own && receive(JSON.parse(data as string) as LiveMessage));
  own.addEventListener("close", ({ reason }) => socket === own && lose(reason));
}

setInterval(() => {
  if (summary.value) now.value = collectorTime();
  if (!socket) return;
  const silence = performance.now() - heardAt;
  if (silence > GIVE_UP_AFTER_MS) lose("");
  else if (silence > STALE_AFTER_MS) link.value = "stale";
  else if (link.value === "live") failures = 0;
}, 1000);
