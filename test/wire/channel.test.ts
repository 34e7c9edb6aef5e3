import { once } from "node:events";
import { connect, createServer } from "node:net";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Channel } from "../../shared/net/channel.ts";

function listenTo(socket, mostBytes = 1000) {
  const heard = [];
  const channel = new Channel(socket, mostBytes, (reason) => heard.push(reason));
  channel.listen({ message: (bytes) => heard.push(bytes), closed: () => heard.push("closed") });
  return { channel, heard };
}

const fakeSocket = () => {
  const socket = Object.assign(new PassThrough(), { setTimeout: () => socket, setNoDelay: () => socket });
  return socket;
};

async function pair() {
  const server = createServer({ allowHalfOpen: true });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const near = connect(server.address().port, "127.0.0.1");
  const [far] = await once(server, "connection");
  onTestFinished(() => {
    server.close();
    near.destroy();
    far.destroy();
  });
  return [near, far];
}

test("messages come whole and in order, wherever the stream is cut", () => {
  const messages = fc.array(
    fc.uint8Array({ maxLength: 600, size: "max" }).chain((bytes) => fc.constantFrom(bytes, bytes.slice(0, 0))),
  );
  const cuts = fc.array(fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 2000 })), { minLength: 1 });
  const property = fc.property(messages, cuts, (sent, sizes) => {
    const [from, to] = [fakeSocket(), fakeSocket()];
    const written = [];
    from.write = (bytes) => written.push(bytes);
    const { channel } = listenTo(from);
    for (const bytes of sent) channel.send(bytes);
    const { heard } = listenTo(to);
    const stream = Buffer.concat(written);
    for (let at = 0, cut = 0; at < stream.length; cut++)
      to.emit("data", stream.subarray(at, (at += sizes[cut % sizes.length])));
    expect(heard).toEqual(sent.map((bytes) => Buffer.from(bytes)));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a length over the limit ends the connection before the message has come", async () => {
  const [near, far] = await pair();
  const { heard } = listenTo(far, 3);
  near.write(Buffer.from("03000000616263" + "04000000", "hex"));
  await once(near.resume(), "close");
  await expect.poll(() => heard).toEqual([Buffer.from("abc"), "a message of 4 bytes is over the limit of 3", "closed"]);
});

test("all that was sent before finishing arrives, also at an end that had paused", async () => {
  const [near, far] = (await pair()).map((socket) => listenTo(socket, 2 ** 24));
  far.channel.pause();
  near.channel.send(Buffer.alloc(2 ** 24));
  near.channel.send(Buffer.from("last"));
  near.channel.finish(60_000);
  near.channel.send(Buffer.from("too late"));
  expect(near.channel.unsentBytes).toBeGreaterThan(0);
  far.channel.resume();
  await expect.poll(() => near.heard).toEqual(["closed"]);
  await expect.poll(() => far.heard.map(({ length }) => length)).toEqual([2 ** 24, "last".length, "closed".length]);
});

test("messages keep their order through pauses, and none comes after the end", async () => {
  const [near, far] = await pair();
  const sender = listenTo(near).channel;
  const channel = new Channel(far, 1000, () => {});
  const heard = [];
  const message = (bytes) => {
    const number = bytes.readUInt16LE();
    heard.push(number);
    if (number === 280) channel.terminate();
    if (number % 40 !== 9) return;
    channel.pause();
    setTimeout(() => channel.resume(), 15);
  };
  channel.listen({ message, closed: () => heard.push("closed") });
  for (let number = 0; number < 300; number++) {
    sender.send(Buffer.from(Uint16Array.of(number).buffer));
    if (number % 3 === 0) await sleep(1);
  }
  await expect.poll(() => heard).toEqual([...Array(281).keys(), "closed"]);
});

test("a paused end that was taking messages as they came stops reading", async () => {
  const [near, far] = (await pair()).map((socket) => listenTo(socket, 2 ** 24));
  for (const count of [1, 2]) {
    near.channel.send(Buffer.from("early"));
    await expect.poll(() => far.heard.length).toBe(count);
  }
  far.channel.pause();
  near.channel.send(Buffer.from("held"));
  near.channel.send(Buffer.alloc(2 ** 24));
  await sleep(100);
  expect([far.heard.length, near.channel.unsentBytes > 0]).toEqual([2, true]);
  far.channel.resume();
  await expect.poll(() => far.heard.length).toBe(4);
});

test("finishing does not wait for ever for an end that takes nothing", async () => {
  const [near] = await pair();
  const { channel, heard } = listenTo(near);
  channel.send(Buffer.alloc(2 ** 24));
  channel.finish(10);
  await expect.poll(() => heard).toEqual(["closed"]);
});
