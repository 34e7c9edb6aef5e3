import "reflect-metadata";
import { KeyObject, webcrypto } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import * as x509 from "@peculiar/x509";
import { expect, onTestFinished, test } from "vitest";
import { viewKeyPair } from "../../collector/api/certificate.ts";
import { Authority } from "../../collector/identity/authority.ts";
import { openCore, scratch } from "../support/core.ts";
import * as daemons from "../support/daemons.ts";
import { startServer } from "./server.ts";

/** With only the given environment, so that a developer's own WAKEHERD_URL is never used. */
const wakeherd = (words, env = {}) => daemons.wakeherd(words, { env });

/** A self-signed certificate, as an operator might bring. */
async function selfSigned(hosts, days = 365) {
  const signingAlgorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await webcrypto.subtle.generateKey(signingAlgorithm, true, ["sign", "verify"]);
  const names = hosts.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }));
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=view",
    keys,
    signingAlgorithm,
    notBefore: new Date(Date.now() - 60_000),
    notAfter: new Date(Date.now() + days * 86_400_000),
    extensions: [new x509.SubjectAlternativeNameExtension(names)],
  });
  return {
    cert: certificate.toString("pem"),
    key: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }),
  };
}

function saved(folder, name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const refused = (cause, status = 1) => ({ status, stdout: "", stderr: expect.stringContaining(cause) });

test("an API token is created, used from a file as editors save it, listed and revoked", async () => {
  const { dataDir, url } = await startServer();
  const token = (
    await wakeherd(["api-token", "create", "ci", "--expires", "90d", "--scope", "account", "--data", dataDir])
  ).stdout.trim();
  const remote = ["--url", url, "--api-token-file", saved(dataDir, "token", `\uFEFF${token} \r\n\r\n`)];
  const [listed] = JSON.parse((await wakeherd(["api-token", "list", "--json", ...remote])).stdout);
  expect(listed).toMatchObject({ name: "ci", lastUsed: expect.any(String) });
  expect(Date.parse(listed.expires) - Date.parse(listed.created)).toBe(90 * 86_400_000);
  expect(await wakeherd(["api-token", "create", "ci", "--data", dataDir])).toEqual(refused("is taken"));
  expect(await wakeherd(["api-token", "revoke", "cj", "--data", dataDir])).toEqual(refused("no API token is named"));
  expect((await wakeherd(["api-token", "revoke", "ci", "--data", dataDir])).status).toBe(0);
  expect(await wakeherd(["login", ...remote])).toEqual(refused("wrong, expired or revoked"));
});

test("login prints a link that works, and can end every session", async () => {
  const { dataDir, logIn, send } = await startServer();
  const headers = await logIn(JSON.parse((await wakeherd(["login", "--json", "--data", dataDir])).stdout).url);
  expect((await send("/api/whoami", { headers })).status).toBe(200);
  expect((await wakeherd(["login", "--end-sessions", "--json", "--data", dataDir])).stdout).toBe('{"ended":1}\n');
  expect((await send("/api/whoami", { headers })).status).toBe(401);
});

test("a link on loopback comes with the tunnel that reaches it, apart from the link itself", async () => {
  const { stdout, stderr } = await wakeherd(["login", "--data", (await startServer()).dataDir]);
  const { port } = new URL(stdout);
  expect(stdout).toMatch(/^\S+\n$/);
  expect(stderr).toContain(`ssh -L ${port}:127.0.0.1:${port} `);
});

test("over HTTPS a command trusts only what it is told to, and only under a name in the certificate", async () => {
  const dataDir = scratch();
  const { cert, key } = await selfSigned(["127.0.0.1"]);
  const ca = saved(dataDir, "view.crt", cert);
  saved(dataDir, "view.key", key);
  const { url, newToken } = await startServer({ dataDir, view: { certificate: "view.crt", key: "view.key" } });
  const env = { WAKEHERD_URL: url, WAKEHERD_API_TOKEN: await newToken("ci") };
  expect((await wakeherd(["login", "--ca", ca], env)).stdout).toMatch(/^https:\/\/127\.0\.0\.1:\d+\/#login=/);
  expect(await wakeherd(["login"], env)).toEqual(refused("give --ca a copy of ca.crt"));
  const otherName = url.replace("127.0.0.1", "localhost");
  expect(await wakeherd(["login", "--ca", ca, "--url", otherName], env)).toEqual(refused("use one of those"));
});

test("a key that does not fit its certificate stops the start", async () => {
  const dataDir = scratch();
  saved(dataDir, "view.crt", (await selfSigned(["a"])).cert);
  saved(dataDir, "view.key", (await selfSigned(["a"])).key);
  const view = { certificate: "view.crt", key: "view.key" };
  await expect(startServer({ dataDir, view })).rejects.toThrow(/cannot use .*view\.crt with .*view\.key/);
});

test("an issued certificate is kept until it nears its end or a name is added", async () => {
  const { database } = openCore();
  const listen = { host: "192.0.2.1", port: 7411 };
  const authority = Authority.open(database);
  const get = (config, issue = (hosts) => authority.viewCredentials(hosts)) =>
    viewKeyPair(config, database, issue).cert;
  const shortLived = await selfSigned([listen.host, hostname().toLowerCase()], 10);
  const [ending, fresh, kept] = [get({ listen }, () => shortLived), get({ listen }), get({ listen })];
  const renamed = get({ listen, url: "https://herd.example/" });
  expect([fresh === ending, kept === fresh, renamed === kept]).toEqual([false, true, false]);
});

test("a token is never sent in plain HTTP off loopback", async () => {
  const run = wakeherd(["login", "--url", "http://herd.invalid:7411"]);
  expect(await run).toEqual(refused("must start with https://", 2));
});

test("--data wins over a URL in the environment, and is wrong usage beside --url", async () => {
  const [named, other] = [await startServer(), await startServer()];
  const env = { WAKEHERD_URL: other.url, WAKEHERD_API_TOKEN: await other.newToken("ci") };
  expect((await wakeherd(["api-token", "list", "--json", "--data", named.dataDir], env)).stdout).toBe("[]\n");
  expect(await wakeherd(["login", "--data", named.dataDir, "--url", other.url], env)).toEqual(refused("not both", 2));
});

test("a missing collector, a missing token and another program on the port each get their remedy", async () => {
  const stranger = createServer((_, response) => response.end("<h1>Hello</h1>")).listen(0, "127.0.0.1");
  onTestFinished(() => void stranger.close());
  await once(stranger, "listening");
  const remote = ["login", "--url", `http://127.0.0.1:${stranger.address().port}`];
  for (const folder of [scratch(), join(scratch(), "x".repeat(200))]) {
    expect(await wakeherd(["login", "--data", folder])).toEqual(refused("no collector is running in"));
  }
  expect(await wakeherd(remote)).toEqual(refused("api-token create"));
  expect(await wakeherd(remote, { WAKEHERD_API_TOKEN: "a join token" })).toEqual(refused("starts with wha_"));
  expect(await wakeherd(remote, { WAKEHERD_API_TOKEN: "wha_x" })).toEqual(refused("not as a collector does"));
});

test("a call waits as long as its patience, and then says so", async () => {
  const server = await startServer();
  await expect(server.local("/never", { patienceMs: 50 })).rejects.toThrow(/no answer from .*: it took over 50ms/);
});
