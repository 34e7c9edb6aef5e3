import { createPublicKey, generateKeyPairSync } from "node:crypto";
import protobuf from "protobufjs";
import { installPath } from "../../shared/install.ts";
import { Datagrams, pingKeysOf } from "../../shared/wire/datagram.ts";
import * as wire from "../../shared/wire/generated/wire.js";
import { SessionKeys } from "../../shared/wire/session-keys.ts";
import { signCommand, signSuccession, verifyCommand, verifySuccession } from "../../shared/wire/signed.ts";

const codecs = { ...wire };
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const bytesOf = (text) => Buffer.from(text, "hex");
const NODE_KEY = Buffer.alloc(32, 1);
const FRAME = Buffer.from("a frame");
const datagrams = new Datagrams("f".repeat(43));
const pingKeys = pingKeysOf(NODE_KEY.toString("base64"));
const session = (side) => new SessionKeys(side, NODE_KEY, Buffer.alloc(16, 2), Buffer.alloc(16, 3));

/** As JSON, with bytes in hex. */
function plain(value) {
  if (value instanceof Uint8Array) return hex(value);
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, plain(field)]));
}

/** Every field is set, to a value that tells it from the others. */
function filled(type) {
  const fields = type.fieldsArray.map(({ id, name, type: kind, repeated, resolvedType }) => {
    const scalar = { string: name, bytes: Buffer.from(name), bool: true, double: id + 0.5 }[kind] ?? id;
    const value = resolvedType ? filled(resolvedType) : scalar;
    return [name, repeated ? [value] : value];
  });
  return Object.fromEntries(fields);
}

export function makeWireSample() {
  const types = protobuf.loadSync(installPath("shared/wire/wire.proto")).resolveAll().nestedArray;
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const holders = [{ node: 3, epoch: 4, addresses: ["192.0.2.3"] }];
  const action = { type: "restart", service: "nginx" };
  const sent = {
    messages: Object.fromEntries(
      types.map((type) => [type.name, hex(codecs[type.name].encode(filled(type)).finish())]),
    ),
    publicKey: publicKey.export({ type: "spki", format: "pem" }),
    appointment: hex(signSuccession(privateKey, { domain: "lab", cell: "lab", serial: 9, holders })),
    command: hex(signCommand(privateKey, { node: 3, boot: 7, deadline: 5000, key: "k", automatic: true, action })),
    ping: hex(datagrams.ping(pingKeys, { node: 3 })),
    sealed: hex(session("agent").seal(Buffer.from("a report"))),
    mac: hex(session("agent").frameKey.macOf(FRAME)),
  };
  return { sent, read: readWire(sent) };
}

export function readWire({ messages, publicKey, appointment, command, ping, sealed, mac }) {
  const key = createPublicKey(publicKey);
  return plain({
    messages: Object.fromEntries(
      Object.entries(messages).map(([name, text]) => [name, codecs[name].decode(bytesOf(text))]),
    ),
    appointment: verifySuccession(key, bytesOf(appointment)),
    command: verifyCommand(key, bytesOf(command)),
    pong: datagrams.pong(pingKeys, datagrams.decode(bytesOf(ping))),
    opened: session("collector").open(bytesOf(sealed)).toString(),
    isGenuine: session("collector").frameKey.matches(FRAME, bytesOf(mac)),
  });
}
