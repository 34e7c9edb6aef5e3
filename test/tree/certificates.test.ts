import { generateKeyPairSync, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { Authority } from "../../collector/identity/authority.ts";
import { Issuer } from "../../collector/identity/certificates.ts";
import { openCore } from "../support/core.ts";

const publicKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).publicKey.export({ type: "spki", format: "der" });

test("OpenSSL accepts both ends of a connection by what a reopened CA certifies", async () => {
  const { database } = openCore();
  const { certificate: ca } = Authority.open(database);
  const authority = Authority.open(database);
  const own = authority.viewCredentials(["head.example", "127.0.0.1", "fd00::7"]);
  const server = createServer({ ...own, ca, requestCert: true }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const client = connect({ ...authority.collectorCredentials(), host: "127.0.0.1", port: server.address().port });
  onTestFinished(() => void client.destroy());
  const [[accepted]] = await Promise.all([once(server, "secureConnection"), once(client, "secureConnect")]);
  expect([accepted.authorized, client.authorized]).toEqual([true, true]);
  const shown = client.getPeerX509Certificate();
  expect(shown.subjectAltName).toBe("DNS:head.example, IP Address:127.0.0.1, IP Address:FD00:0:0:0:0:0:0:7");
  expect([shown.ca, new X509Certificate(ca).ca]).toEqual([false, true]);
});

test.each(["1970-01-01T00:00:00Z", "2049-12-31T23:59:59Z", "2050-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])(
  "a certificate can end at %s",
  (end) => {
    const { key, certificate } = Authority.open(openCore().database);
    const dates = { notBefore: new Date(0), notAfter: new Date(Date.parse(end) + 999) };
    const made = new X509Certificate(Issuer.of(key, certificate).certify(["n"], publicKey, dates));
    expect(made.verify(new X509Certificate(certificate).publicKey)).toBe(true);
    expect(made.validTo).not.toContain(".");
    expect(Date.parse(made.validTo)).toBe(Date.parse(end));
  },
);
