import { X509Certificate } from "node:crypto";
import { oneAtATime, readSmallFile } from "../small-file.ts";
import type { Source } from "../source.ts";
import { expiryOf, expiryProblem } from "./trust.ts";

const MOST_BYTES = 1024 * 1024;
const PEM = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

export function certificateSource(path: string): Source {
  return {
    ask: oneAtATime(async () => {
      const { bytes } = await readSmallFile(path, MOST_BYTES);
      let certificates: X509Certificate[];
      try {
        certificates = (bytes.toString("latin1").match(PEM) ?? [bytes]).map((each) => new X509Certificate(each));
      } catch {
        throw new Error(`${path} holds no certificate in PEM or DER form`);
      }
      const expiry = expiryOf(certificates.map(({ validFrom, validTo }) => [validFrom, validTo]));
      return { ...expiry, problem: expiryProblem(expiry) };
    }),
  };
}
