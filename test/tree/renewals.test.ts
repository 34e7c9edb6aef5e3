import { generateKeyPairSync, X509Certificate } from "node:crypto";
import { EventEmitter } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { renewedCertificate } from "../../agent/uplink/renewal.ts";
import { Authority } from "../../collector/identity/authority.ts";
import { isDue, LIFETIME_MS } from "../../collector/identity/lifetime.ts";
import { Renewals } from "../../collector/identity/renewals.ts";
import { memoryLog, openCore } from "../support/core.ts";

const HOUR_MS = 3_600_000;
const NODES = Array.from({ length: 10_000 }, (_, index) => index + 1);

test("10,000 nodes that joined together renew evenly over the middle third of the lifetime", () => {
  const dueAfter = (hours) => NODES.filter((node) => isDue(node, LIFETIME_MS, hours * HOUR_MS)).length;
  const due = Array.from({ length: 30 * 24 + 1 }, (_, hour) => dueAfter(30 * 24 + hour));
  expect([due[0], due.at(-1)]).toEqual([0, NODES.length]);
  expect(Math.max(...due.slice(1).map((count, hour) => count - due[hour]))).toBeLessThan(20);
});

test("10,000 nodes that come back expired get 50 certificates a second, one each, and a revoked one none", async () => {
  vi.useFakeTimers({ now: 1000 * HOUR_MS });
  onTestFinished(() => void vi.useRealTimers());
  const records = new Map(NODES.map((id) => [id, { publicKey: "AA==", description: { certificateExpires: 0 } }]));
  const told = [];
  const notes = Object.assign(new EventEmitter(), { tell: (node) => told.push(node) > 0 });
  const authority = { certifyNode: () => "a certificate" };
  const renewals = new Renewals({ authority, roster: records, notes, log: memoryLog() });
  for (const node of [...NODES, ...NODES]) notes.emit("begin", node);
  records.get(NODES.length).revoked = true;
  await vi.advanceTimersByTimeAsync(1000);
  expect(told).toHaveLength(50);
  await vi.advanceTimersByTimeAsync(300_000);
  expect(told).toEqual(NODES.slice(0, -1));
  renewals.close();
});

test("an agent takes no certificate that is for another node, key or fleet", () => {
  const [own, foreign] = [Authority.open(openCore().database), Authority.open(openCore().database)];
  const [keys, otherKeys] = [1, 2].map(() => generateKeyPairSync("ec", { namedCurve: "P-256" }));
  const certify = (authority, node, { publicKey }) =>
    authority.certifyNode(node, publicKey.export({ type: "spki", format: "der" }));
  const privateKey = keys.privateKey.export({ type: "pkcs8", format: "pem" });
  const identity = { ca: own.certificate, privateKey, certificate: certify(own, 1, keys) };
  const fitting = certify(own, 1, keys);
  expect(renewedCertificate(identity, fitting)).toBe(new X509Certificate(fitting).toString());
  for (const note of [certify(own, 2, keys), certify(own, 1, otherKeys), certify(foreign, 1, keys)]) {
    expect(() => renewedCertificate(identity, note)).toThrow("not for this node");
  }
});
