import { randomInt } from "node:crypto";
import { once } from "node:events";
import { expect, test } from "vitest";
import { MOST_WAITING_BYTES } from "../../collector/api/live/viewer.ts";
import { fleetNode } from "../support/core.ts";
import { startServer } from "./server.ts";
import { handshake, latencies, watch } from "./watcher.ts";

test("a WebSocket needs a login and the view's own Origin, or that of its configured proxy", async () => {
  const view = { listen: `127.${randomInt(1, 255)}.${randomInt(0, 255)}.254:7411`, url: "https://proxy.example/herd" };
  const server = await startServer({ view });
  expect(server.api.loginLink()).toMatch(/^https:\/\/proxy\.example\/herd\/#login=/);
  const session = await server.logIn();
  const proxied = { ...session, origin: "https://proxy.example" };
  expect(await handshake(server, { origin: server.url })).toBe(401);
  expect(await handshake(server, { ...session, origin: "https://other.example" })).toBe(403);
  expect(await handshake(server, { ...session, origin: "http://other.example", host: "other.example" })).toBe(403);
  expect(await handshake(server, { ...session, origin: server.url })).toBe(101);
  expect(await handshake(server, proxied)).toBe(101);
  expect(await handshake(server, { ...proxied, host: "proxy.example" })).toBe(101);
  const login = await server.useLink(server.api.loginLink(), { origin: proxied.origin });
  expect(login.headers["set-cookie"][0]).toContain("Secure");
});

test("an oversize frame is closed with 1009, and a wrong subscription or a flood with 1008 and the cause", async () => {
  const server = await startServer();
  const closing = async (subscription) => (await watch(server, subscription)).closed;
  expect(await closing({ fleet: { search: "x".repeat(20_000) } })).toEqual([1009, ""]);
  expect(await closing({ node: { name: "a", facts: ["cpu"] } })).toEqual([1008, "node.facts[0]: no fact is named cpu"]);
  expect(await closing({ ["é".repeat(200)]: 1 })).toEqual([1008, expect.stringContaining("Unrecognized key")]);
  const flooder = await watch(server, {});
  for (let count = 0; count < 1000; count++) flooder.subscribe({});
  expect(await flooder.closed).toEqual([1008, "over 100 messages a second"]);
});

test("revoking a token closes its open WebSocket", async () => {
  const server = await startServer();
  const viewer = await watch(server, { fleet: {} }, { authorization: `Bearer ${await server.newToken("wall")}` });
  await server.local("/api-tokens/wall", { method: "DELETE" });
  expect((await viewer.closed)[0]).toBe(4001);
});

test("a viewer that stops reading is dropped instead of buffered for, and another misses nothing", async () => {
  const server = await startServer();
  const node = fleetNode(1);
  server.fleet.add(node);
  const subscription = { node: { name: "n1", facts: ["check.latencySeconds"] } };
  const [stalled, reading] = [await watch(server, subscription), await watch(server, subscription)];
  await expect.poll(() => stalled.all("node").length + reading.all("node").length).toBe(2);
  stalled.socket.pause();

  const size = MOST_WAITING_BYTES / 8;
  const sample = latencies({ ["x".repeat(size)]: 1 });
  // Enough to fill the kernel's buffers too.
  const count = 100;
  for (let sent = 1; sent <= count; sent++) {
    server.fleet.receive(node, [sample], Date.now(), performance.now());
    while (reading.all("readings").length < sent) await once(reading.socket, "message");
  }
  stalled.socket.resume();
  expect((await stalled.closed)[0]).toBe(1006);
  expect(stalled.all("readings").length).toBeLessThan(count);
  expect(reading.socket.readyState).toBe(reading.socket.OPEN);
});

test("a log that cannot be read costs only the viewer that asked for it", async () => {
  const server = await startServer();
  const damaged = () => {
    throw new Error("database disk image is malformed");
  };
  const { recent } = server.actions;
  server.actions.recent = damaged;
  expect((await (await watch(server, {})).closed)[0]).toBe(1006);

  server.actions.recent = recent;
  const [bystander, reader] = [await watch(server, { fleet: {} }), await watch(server, { actions: {} })];
  await expect.poll(() => reader.list("actions")).toEqual([]);
  server.actions.recent = damaged;
  server.actions.emit("change", { id: "1", node: "n1", outcome: "pending" });
  expect((await reader.closed)[0]).toBe(1011);
  expect((await (await watch(server, { actions: {} })).closed)[0]).toBe(1011);
  server.fleet.add(fleetNode(1));
  await expect.poll(() => bystander.list("fleet")).toHaveLength(1);
});
