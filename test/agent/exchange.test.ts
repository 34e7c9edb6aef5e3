import { once } from "node:events";
import { createServer } from "node:net";
import { connect } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { exchange } from "../../agent/uplink/exchange.ts";

test("a request fails with the reason for which its connection is given up", async () => {
  const silent = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => void silent.close());
  const socket = connect({ host: "127.0.0.1", port: silent.address().port });
  socket.on("connect", () => socket.destroy(new Error("no answer")));
  await expect(exchange(socket, { path: "/" })).rejects.toThrow("no answer");
});
