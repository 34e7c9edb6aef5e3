import { createPrivateKey, X509Certificate } from "node:crypto";
import type { Identity } from "../identity.ts";

/** The certificate in a note from the collector. One that would not get this node a link must not replace its own. */
export function renewedCertificate({ certificate, privateKey, ca }: Identity, note: unknown): string {
  const renewed = new X509Certificate(String(note));
  const fits =
    renewed.subject === new X509Certificate(certificate).subject &&
    renewed.checkPrivateKey(createPrivateKey(privateKey)) &&
    renewed.verify(new X509Certificate(ca).publicKey);
  if (fits) return renewed.toString();
  throw new Error("the renewed certificate is not for this node and its key");
}
