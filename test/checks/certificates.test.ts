import { X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readChecksOnce } from "../../agent/checks/once.ts";
import { factOf } from "../probes/machine.ts";
import { parseConfig, scratchFolder } from "../services/node.ts";
import { selfSigned } from "../services/self-signed.ts";
import { listening, tryOnce } from "./rig.ts";

const verdict = ({ certificateLeftS, problem }) => [Math.round(certificateLeftS / 86_400), problem];

async function serving(days) {
  const identity = await selfSigned("127.0.0.1", days);
  const caFile = join(scratchFolder(), "ca.pem");
  writeFileSync(caFile, identity.cert);
  return { tls: await listening(createServer(identity, (_, response) => response.end())), caFile };
}

test("the days left are known whether or not the certificate is trusted", async () => {
  const { tls, caFile } = await serving(10);
  expect(verdict(await tryOnce({ tls, caFile }))).toEqual([10, undefined]);
  expect(verdict(await tryOnce({ http: `https://${tls}/`, caFile }))).toEqual([10, undefined]);
  expect(verdict(await tryOnce({ tls, verifyCertificate: false }))).toEqual([10, undefined]);
  expect(verdict(await tryOnce({ tls }))).toEqual([10, expect.stringContaining("SELF_SIGNED")]);
  const misnamed = await tryOnce({ tls, caFile, serverName: "shop.example" });
  expect(verdict(misnamed)).toEqual([10, expect.stringContaining("ALTNAME_INVALID")]);
});

test("the share of a certificate's life that is left is a fact", async () => {
  const { tls, caFile } = await serving(25);
  const { probes } = await readChecksOnce(parseConfig({ checks: { site: { tls, caFile } } }, "/").checks);
  const share = factOf([await probes[0].read()], "check.certificateLeftPercent");
  expect(share.site).toBeCloseTo((100 * 25) / 125, 0);
});

test("one that has expired fails, even unverified", async () => {
  const { tls } = await serving(-3);
  expect(verdict(await tryOnce({ tls, verifyCertificate: false }))).toEqual([-3, "the certificate has expired"]);
});

test("of a file's certificates the first to expire counts", async () => {
  const [late, early] = [await selfSigned("127.0.0.1", 90), await selfSigned("127.0.0.1", 20)];
  const certificate = join(scratchFolder(), "chain");
  const read = (content) => (writeFileSync(certificate, content), tryOnce({ certificate }));
  expect(verdict(await read([late.key, late.cert, early.cert].join("\r\n")))).toEqual([20, undefined]);
  expect(verdict(await read(new X509Certificate(late.cert).raw))).toEqual([90, undefined]);
  expect(await read(late.key)).toMatchObject({
    inconclusive: true,
    problem: expect.stringContaining("no certificate"),
  });
});
