import { generateKeyPairSync, randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { SessionKeys } from "../../shared/wire/session-keys.ts";
import { signCommand, signSuccession, verifyCommand, verifySuccession } from "../../shared/wire/signed.ts";
import { formatToken, parseToken } from "../../shared/wire/token.ts";

const [nodeKey, ours, theirs] = [randomBytes(32), randomBytes(16), randomBytes(16)];
const pair = (nonce = theirs) => ["agent", "collector"].map((side) => new SessionKeys(side, nodeKey, ours, nonce));
const secret = Buffer.from("the output of a command");

test("a sealed message opens once, at the other end of its own session only", () => {
  const [agent, collector] = pair();
  const sealed = agent.seal(secret);
  expect(sealed.includes(secret)).toBe(false);
  expect(agent.open(sealed)).toBeUndefined();
  expect(pair(randomBytes(16))[1].open(sealed)).toBeUndefined();
  for (let at = 0; at < sealed.length; at++) expect(collector.open(sealed.with(at, sealed[at] ^ 1))).toBeUndefined();
  expect(collector.open(sealed)).toEqual(secret);
  expect(collector.open(sealed)).toBeUndefined();
});

test("a frame's MAC holds in its own session only", () => {
  const [agent, collector] = pair();
  const mac = agent.frameKey.macOf(secret);
  expect(collector.frameKey.matches(secret, mac)).toBe(true);
  expect(collector.frameKey.matches(secret, mac.subarray(0, 4))).toBe(false);
  expect(pair(randomBytes(16))[1].frameKey.matches(secret, mac)).toBe(false);
});

test("commands and appointments need the collector's signature, and one cannot pass for the other", () => {
  const [collector, stranger] = [0, 1].map(() => generateKeyPairSync("ec", { namedCurve: "P-256" }));
  const command = {
    key: "k",
    action: { type: "restart", service: "web" },
    automatic: false,
    node: 1,
    boot: 2,
    deadline: 0,
  };
  const succession = { domain: "d", cell: "d", serial: 2, holders: [{ node: 1, epoch: 1, addresses: ["10.0.0.1"] }] };
  expect(verifyCommand(collector.publicKey, signCommand(collector.privateKey, command))).toEqual(command);
  expect(verifySuccession(collector.publicKey, signSuccession(collector.privateKey, succession))).toMatchObject(
    succession,
  );
  expect(() => verifyCommand(collector.publicKey, signCommand(stranger.privateKey, command))).toThrow(/not signed/);
  expect(() => verifyCommand(collector.publicKey, signSuccession(collector.privateKey, succession))).toThrow(
    /not signed/,
  );
});

test("a token survives a line end, and is refused when cut short", () => {
  const token = { hosts: ["fd00::1", "head.example"], port: 7412, fingerprint: "f".repeat(43), secret: "s".repeat(32) };
  expect(parseToken(`${formatToken(token)}\r\n`)).toEqual(token);
  expect(() => parseToken(formatToken(token).slice(0, -1))).toThrow(/not a join token/);
});
