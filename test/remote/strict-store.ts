import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import protobuf from "protobufjs";
import { uncompress } from "snappyjs";
import { onTestFinished } from "vitest";

// The specification's messages, but with a value's bits kept as they are.
const WriteRequest = protobuf
  .parse(
    `syntax = "proto3";
     message WriteRequest { repeated TimeSeries timeseries = 1; }
     message TimeSeries { repeated Label labels = 1; repeated Sample samples = 2; }
     message Label { string name = 1; string value = 2; }
     message Sample { fixed64 bits = 1; int64 timestamp = 2; }`,
  )
  .root.lookupType("WriteRequest");

function valueOf(bits) {
  if (BigInt(bits) === 0x7ff0000000000002n) return "stale";
  return new Float64Array(BigUint64Array.of(BigInt(bits)).buffer)[0];
}

function breach(labels) {
  const names = labels.map(({ name }) => name);
  if (names.some((name, at) => at > 0 && name <= names[at - 1])) return "labels are not sorted and unique";
  if (labels.some(({ name, value }) => !/^[a-zA-Z_]\w*$/.test(name) || !value)) return "a label is not valid";
  return /^[a-zA-Z_:][\w:]*$/.test(labels.find(({ name }) => name === "__name__").value) ? "" : "a name is not valid";
}

/**
 * A receiver as strict as Prometheus: one sample that is out of order, or an hour behind the newest, costs the whole
 * request. `answer(request)` may give a status and headers instead, or "hang up" to store it and not answer.
 */
export async function strictStore({ inOrder = true } = {}) {
  const store = { series: new Map(), requests: [], answer: () => {} };
  let newest = 0;

  function take(timeseries) {
    const last = new Map();
    const taken = [];
    for (const { labels, samples } of timeseries) {
      if (breach(labels)) return breach(labels);
      const key = JSON.stringify(Object.fromEntries(labels.map(({ name, value }) => [name, value])));
      for (const { bits = "0", timestamp } of samples) {
        const [time, before] = [Number(timestamp), last.get(key) ?? store.series.get(key)?.at(-1)[0] ?? 0];
        if (inOrder && time < newest - 3_600_000) return "out of bounds";
        if (inOrder && time < before) return "out of order sample";
        last.set(key, time);
        if (time !== before) taken.push([key, time, valueOf(bits)]);
      }
    }
    for (const [key, time, value] of taken) {
      if (!store.series.has(key)) store.series.set(key, []);
      store.series.get(key).push([time, value]);
      newest = Math.max(newest, time);
    }
    return "";
  }

  async function respond(incoming, response) {
    const body = await buffer(incoming);
    const { timeseries } = WriteRequest.toObject(WriteRequest.decode(uncompress(body)), {
      longs: String,
      arrays: true,
    });
    const request = { headers: incoming.headers, body, empty: timeseries.length === 0, at: performance.now() };
    store.requests.push(request);
    const answer = store.answer(request);
    if (Array.isArray(answer)) return response.writeHead(...answer).end("no");
    const fault = take(timeseries);
    if (answer === "hang up") return incoming.socket.destroy();
    return response.writeHead(fault ? 400 : 204).end(fault);
  }

  const server = createServer().on("request", (incoming, response) => void respond(incoming, response).catch(() => {}));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(store, {
    write: `http://127.0.0.1:${server.address().port}/write`,
    /** The values of the series that have these labels, in the order in which they came. */
    values: (wanted) =>
      [...store.series].flatMap(([key, samples]) =>
        Object.entries(wanted).every(([name, value]) => JSON.parse(key)[name] === value)
          ? samples.map(([, value]) => value)
          : [],
      ),
  });
}
