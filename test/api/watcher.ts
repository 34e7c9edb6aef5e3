import { once } from "node:events";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";

export function openSocket(server, headers = {}) {
  const { "wakeherd-key": key = "", ...rest } = headers;
  const socket = new WebSocket(`${server.url.replace("http", "ws")}/api/live`, ["wakeherd", `key.${key}`], {
    headers: rest,
  });
  onTestFinished(() => socket.terminate());
  return socket.on("error", () => {});
}

/** The HTTP status with which a WebSocket's handshake ends. */
export function handshake(server, headers) {
  return new Promise((resolve) => {
    openSocket(server, headers)
      .on("open", () => resolve(101))
      .on("unexpected-response", (_, response) => resolve(response.statusCode));
  });
}

/** A logged-in viewer that keeps every message, and puts lists together as the manual describes. */
export async function watch(server, subscription, headers) {
  const socket = openSocket(server, headers ?? (await server.logIn()));
  const messages = [];
  const lists = {};
  socket.on("message", (data) => {
    const message = JSON.parse((data as Buffer).toString());
    messages.push(message);
    if (!message.rows) return;
    const before = lists[message.topic];
    lists[message.topic] = { keys: message.keys ?? before.keys, rows: { ...before?.rows, ...message.rows } };
  });
  const closed = new Promise((resolve) => socket.on("close", (code, reason) => resolve([code, reason.toString()])));
  await once(socket, "open");
  const subscribe = (wish) => socket.send(JSON.stringify(wish));
  subscribe(subscription);
  return {
    socket,
    closed,
    subscribe,
    all: (topic) => messages.filter((message) => message.topic === topic),
    list: (topic) => lists[topic]?.keys.map((key) => lists[topic].rows[key]),
  };
}

/** A sample of the probe "checks", with each check's latency in seconds. */
export function latencies(byName) {
  const series = Object.keys(byName).map((name) => ({ name: "check_latency_us", labels: { name } }));
  const values = Float64Array.from(Object.values(byName), (seconds) => seconds * 1e6);
  return { layout: { probe: "checks", periodMs: 60_000, series }, values, deltas: values.map(() => NaN), elapsedMs: 0 };
}
