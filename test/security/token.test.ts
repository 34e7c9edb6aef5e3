import { createPublicKey, generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { enrol } from "../../agent/enrol.ts";
import { Dialer } from "../../agent/uplink/dial.ts";
import { Authority } from "../../collector/identity/authority.ts";
import { LIFETIME_MS } from "../../collector/identity/lifetime.ts";
import { Refusal } from "../../shared/refusal.ts";
import { COLLECTOR, COLLECTOR_PORT } from "../../shared/wire/protocol.ts";
import { parseToken } from "../../shared/wire/token.ts";
import { memoryLog, openCore, scratch } from "../support/core.ts";
import { LoopbackFleet } from "../support/daemons.ts";
import { Rogue } from "./rogue.ts";

let fleet, thief;

beforeAll(async () => {
  fleet = await LoopbackFleet.start({ rules: {} });
  thief = await Rogue.join(fleet, "thief");
});
afterAll(() => fleet?.end());

/** What another CA gives its collector, as made this long ago. */
function foreignCredentials(ageMs) {
  const authority = Authority.open(openCore().database);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - ageMs });
  const credentials = authority.collectorCredentials();
  vi.useRealTimers();
  return credentials;
}

test("a join token opens nothing of the API", async () => {
  const [url] = (await fleet.api("/login-links", { method: "POST" })).url.split("/#login=");
  for (const secret of [fleet.token, parseToken(fleet.token).secret]) {
    const asBearer = await fetch(`${url}/api/nodes`, { headers: { authorization: `Bearer ${secret}` } });
    const asLink = await fetch(`${url}/api/login`, { method: "POST", body: JSON.stringify({ secret }) });
    expect([asBearer.status, asLink.ok]).toEqual([401, false]);
  }
});

test("a token that was revoked joins nothing more, but a join whose answer was lost can be repeated", async () => {
  const { token } = await fleet.api("/tokens", { body: {} });
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const attempt = (pendingKey) => {
    const dataDir = scratch();
    if (pendingKey) writeFileSync(join(dataDir, "joining.key"), pendingKey.export({ type: "pkcs8", format: "pem" }));
    const describe = () => ({ ...thief.description, name: "late" });
    const { signal } = new AbortController();
    return enrol({ dataDir, credential: parseToken(token), describe, log: memoryLog(), signal });
  };
  const { node, key } = await attempt(privateKey);
  await fleet.api("/tokens/revoke", { body: { token } });
  expect(await attempt(privateKey)).toMatchObject({ node, key });
  await expect(attempt()).rejects.toThrow("was revoked");
});

const UNCERTIFIED = "it does not show this fleet's certificate for collector.wakeherd.invalid";

test.each([
  ["a node's certificate", () => ({ cert: thief.identity.certificate, key: thief.identity.privateKey }), UNCERTIFIED],
  ["another CA's certificate", () => foreignCredentials(0), "its fingerprint differs"],
  ["another CA's expired certificate", () => foreignCredentials(2 * LIFETIME_MS), "its fingerprint differs"],
])("a false collector with %s is told nothing, by a joining agent or a joined one", async (_, credentialsOf, cause) => {
  const { cert, key } = credentialsOf();
  const asked = new Set();
  const server = createServer({ cert: `${cert}${thief.identity.ca}`, key }, ({ url }, response) => {
    asked.add(url);
    response.end(thief.identity.ca);
  }).on("upgrade", ({ url }, socket) => asked.add(url) && socket.destroy());
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const place = { hosts: ["127.0.0.1"], port: server.address().port };

  const [log, stop] = [memoryLog(), new AbortController()];
  const credential = { ...parseToken(fleet.token), ...place };
  const joining = enrol({
    dataDir: scratch(),
    credential,
    describe: () => thief.description,
    log,
    signal: stop.signal,
  }).catch((error) => log.error(error.message));
  await expect.poll(() => log.lines[0]).toContain(cause);
  stop.abort();
  await joining;

  const dialer = new Dialer(thief.identity, undefined);
  expect(await new Promise((closed) => dialer.dial(COLLECTOR, place.hosts, place.port, { closed }))).toContain(
    UNCERTIFIED,
  );
  expect([...asked]).toEqual([]);
});

test("another CA's expired certificate for a node gets no link", async () => {
  const authority = Authority.open(openCore().database);
  const { node, privateKey } = thief.identity;
  const publicKey = createPublicKey(privateKey).export({ type: "spki", format: "der" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 2 * LIFETIME_MS });
  const certificate = authority.certifyNode(node, publicKey);
  vi.useRealTimers();
  const dialer = new Dialer({ ...thief.identity, certificate }, undefined);
  const hosts = [fleet.collector.address];
  const answer = await new Promise((closed) =>
    dialer.dial(COLLECTOR, hosts, COLLECTOR_PORT, { closed, message: closed }),
  );
  expect(answer).toContain("it showed no valid certificate of this fleet");
});

test("a machine that cannot describe itself ends its join with the reason", async () => {
  const describe = () => {
    throw new Refusal("this host has no name");
  };
  const terms = { credential: parseToken(fleet.token), log: memoryLog(), signal: new AbortController().signal };
  await expect(enrol({ ...terms, dataDir: scratch(), describe })).rejects.toThrow("this host has no name");
});
