import { createPrivateKey, createPublicKey, generateKeyPairSync, randomUUID, type KeyObject } from "node:crypto";
import type { NodeId } from "../../shared/node.ts";
import { certificateName, COLLECTOR } from "../../shared/wire/protocol.ts";
import { fingerprintOf } from "../../shared/wire/token.ts";
import type { KeyPair } from "../api/certificate.ts";
import type { Database } from "../storage/database.ts";
import { Issuer, type Dates } from "./certificates.ts";
import { LIFETIME_MS } from "./lifetime.ts";

const DAY_MS = 86_400_000;
/** The CA's own. Tokens and agents know the fleet by this one certificate. */
const ALWAYS = { notBefore: new Date(0), notAfter: new Date("9999-12-31T23:59:59Z") };
/** The longest that every browser accepts from a private CA. */
const VIEW_CERTIFICATE_DAYS = 820;

/** Only the end counts, so that a clock that is set back spoils nothing. */
const forALifetime = (): Dates => ({ ...ALWAYS, notAfter: new Date(Date.now() + LIFETIME_MS) });
const newKey = (): KeyObject => generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
const pem = (key: KeyObject): string => key.export({ type: "pkcs8", format: "pem" }).toString();
const publicPart = (key: KeyObject): Buffer => createPublicKey(key).export({ type: "spki", format: "der" });

/** The fleet's certificate authority. It lives in the database, so that one file holds all of a collector. */
export class Authority {
  readonly certificate: string;
  readonly fingerprint: string;
  /** Also signs commands and appointments. */
  readonly key: KeyObject;
  readonly #issuer: Issuer;

  private constructor(key: KeyObject, certificate: string) {
    this.#issuer = Issuer.of(key, certificate);
    this.key = key;
    this.certificate = certificate;
    this.fingerprint = fingerprintOf(certificate);
  }

  static open(database: Database): Authority {
    database.migrate("authority", ["CREATE TABLE authority (key TEXT NOT NULL, certificate TEXT NOT NULL) STRICT"]);
    const stored = database.get<{ key: string; certificate: string }>("SELECT key, certificate FROM authority");
    if (stored) return new Authority(createPrivateKey(stored.key), stored.certificate);

    const key = newKey();
    const certificate = Issuer.found(key, publicPart(key), `Wakeherd CA ${randomUUID().slice(0, 8)}`, ALWAYS);
    database.writeOrRefuse(() => database.run("INSERT INTO authority VALUES (?, ?)", pem(key), certificate));
    return new Authority(key, certificate);
  }

  /** Only the key is the applicant's. The name comes from the id that the collector chose. */
  certifyNode(node: NodeId, publicKey: Buffer): string {
    return this.#issuer.certify([certificateName(node)], publicKey, forALifetime());
  }

  /** They carry the CA's own key, so that a bare machine can check the collector against a token's fingerprint. */
  collectorCredentials(): KeyPair & { ca: string } {
    const { key } = this;
    const cert = this.#issuer.certify([certificateName(COLLECTOR)], publicPart(key), forALifetime());
    return { ca: this.certificate, key: pem(key), cert };
  }

  viewCredentials(hosts: string[]): KeyPair {
    const key = newKey();
    const validity = {
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + VIEW_CERTIFICATE_DAYS * DAY_MS),
    };
    return { key: pem(key), cert: this.#issuer.certify(hosts, publicPart(key), validity) };
  }
}
