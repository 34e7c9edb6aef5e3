import { createHash, X509Certificate } from "node:crypto";
import { Refusal } from "../refusal.ts";

export interface JoinToken {
  /** Names or addresses of the collector, tried in turn. */
  hosts: string[];
  port: number;
  /** Of the collector's CA. */
  fingerprint: string;
  secret: string;
}

/** Of the public key, in the form that curl and wget can pin. */
export function fingerprintOf(certificate: string): string {
  const key = new X509Certificate(certificate).publicKey.export({ type: "spki", format: "der" });
  return createHash("sha256").update(key).digest("base64url");
}

export function formatToken({ hosts, port, fingerprint, secret }: JoinToken): string {
  return ["wh1", Buffer.from([port, ...hosts].join(" ")).toString("base64url"), fingerprint, secret].join(".");
}

export function parseToken(text: string): JoinToken {
  const version = Number(/^wh(\d{1,4})\./.exec(text.trim())?.[1]);
  if (version > 1)
    throw new Refusal(`this join token is in format ${version}, which needs a newer Wakeherd; upgrade it`);
  const [, place = "", fingerprint, secret] = /^wh1\.([\w-]+)\.([\w-]{43})\.([\w-]{32})$/.exec(text.trim()) ?? [];
  const [port = "", ...hosts] = Buffer.from(place, "base64url").toString().split(" ");
  const isPort = /^[1-9]\d{0,4}$/.test(port) && Number(port) < 65_536;
  if (!fingerprint || !secret || !isPort || hosts.length === 0 || !hosts.every((host) => /^[!-~]+$/.test(host))) {
    throw new Refusal(
      "this is not a join token, or a part of it is missing; copy all that `wakeherd token create` prints",
    );
  }
  return { hosts, port: Number(port), fingerprint, secret };
}
