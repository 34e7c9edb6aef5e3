import "reflect-metadata";
import { createPrivateKey, createPublicKey, generateKeyPairSync, webcrypto, type KeyObject } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import type { NodeId } from "../../shared/node.ts";
import { certificateName, COLLECTOR } from "../../shared/wire/protocol.ts";
import { fingerprintOf } from "../../shared/wire/token.ts";
import type { KeyPair } from "../api/certificate.ts";
import type { Database } from "../storage/database.ts";
import { LIFETIME_MS } from "./lifetime.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
/** The CA's own. Tokens and agents know the fleet by this one certificate. */
const ALWAYS = { notBefore: new Date(0), notAfter: new Date("9999-12-31T23:59:59Z") };
/** The longest that every browser accepts from a private CA. */
const VIEW_CERTIFICATE_DAYS = 820;

/** Only the end counts, so that a clock that is set back spoils nothing. */
const forALifetime = (): typeof ALWAYS => ({ ...ALWAYS, notAfter: new Date(Date.now() + LIFETIME_MS) });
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
  readonly #extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
  ];

  private constructor(key: KeyObject, certificate: string, issuer: Issuer) {
    this.#issuer = issuer;
    this.key = key;
    this.certificate = certificate;
    this.fingerprint = fingerprintOf(certificate);
  }

  static async open(database: Database): Promise<Authority> {
    database.migrate("authority", ["CREATE TABLE authority (key TEXT NOT NULL, certificate TEXT NOT NULL) STRICT"]);
    const stored = database.get<{ key: string; certificate: string }>("SELECT key, certificate FROM authority");
    const key = stored ? createPrivateKey(stored.key) : newKey();
    const name = stored
      ? new x509.X509Certificate(stored.certificate).subject
      : `CN=Wakeherd CA ${webcrypto.randomUUID().slice(0, 8)}`;
    const issuer = await issuerOf(key, name);
    if (stored) return new Authority(key, stored.certificate, issuer);

    const certificate = await sign(issuer, {
      ...ALWAYS,
      subject: name,
      publicKey: publicPart(key),
      extensions: [
        new x509.BasicConstraintsExtension(true, 0, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      ],
    });
    database.writeOrRefuse(() => database.run("INSERT INTO authority VALUES (?, ?)", pem(key), certificate));
    return new Authority(key, certificate, issuer);
  }

  /** Only the key is the applicant's. The name comes from the id that the collector chose. */
  certifyNode(node: NodeId, publicKey: Buffer): Promise<string> {
    return this.#certify([certificateName(node)], publicKey, forALifetime());
  }

  /** They carry the CA's own key, so that a bare machine can check the collector against a token's fingerprint. */
  async collectorCredentials(): Promise<KeyPair & { ca: string }> {
    const { key } = this;
    const cert = await this.#certify([certificateName(COLLECTOR)], publicPart(key), forALifetime());
    return { ca: this.certificate, key: pem(key), cert };
  }

  async viewCredentials(hosts: string[]): Promise<KeyPair> {
    const key = newKey();
    const validity = {
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + VIEW_CERTIFICATE_DAYS * DAY_MS),
    };
    return { key: pem(key), cert: await this.#certify(hosts, publicPart(key), validity) };
  }

  #certify(hosts: string[], publicKey: Buffer, validity: typeof ALWAYS): Promise<string> {
    return sign(this.#issuer, {
      ...validity,
      subject: [{ CN: [hosts[0]!.slice(0, 64)] }],
      publicKey,
      extensions: [
        ...this.#extensions,
        new x509.SubjectAlternativeNameExtension(
          hosts.map((value) => ({ type: isIP(value) ? ("ip" as const) : ("dns" as const), value })),
        ),
      ],
    });
  }
}

interface Contents {
  subject: x509.X509CertificateCreateParamsName;
  publicKey: Buffer;
  notBefore: Date;
  notAfter: Date;
  extensions: x509.Extension[];
}

/** What every certificate of one CA has in common. Making it takes as long as the rest of a certificate. */
interface Issuer {
  name: x509.Name;
  signingKey: webcrypto.CryptoKey;
  identifier: x509.Extension;
}

async function issuerOf(key: KeyObject, name: string): Promise<Issuer> {
  const der = key.export({ type: "pkcs8", format: "der" });
  return {
    name: new x509.Name(name),
    signingKey: await webcrypto.subtle.importKey("pkcs8", der, ALGORITHM, false, ["sign"]),
    identifier: await x509.AuthorityKeyIdentifierExtension.create(new x509.PublicKey(new Uint8Array(publicPart(key)))),
  };
}

async function sign({ name: issuer, signingKey, identifier }: Issuer, contents: Contents): Promise<string> {
  const publicKey = new x509.PublicKey(new Uint8Array(contents.publicKey));
  const extensions = [...contents.extensions, await x509.SubjectKeyIdentifierExtension.create(publicKey), identifier];
  const parameters = { ...contents, issuer, publicKey, extensions, signingKey, signingAlgorithm: ALGORITHM };
  return (await x509.X509CertificateGenerator.create(parameters)).toString("pem");
}
