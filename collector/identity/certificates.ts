// The ASN.1 layer of the library is used, since its generator takes three times as long, and a whole fleet may be waiting.
import { hash, randomBytes, sign, X509Certificate, type KeyObject } from "node:crypto";
import { isIP } from "node:net";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";

const COMMON_NAME = "2.5.4.3";
const MOST_NAME_CHARACTERS = 64;
const ECDSA_WITH_SHA256 = new x509.AlgorithmIdentifier({ algorithm: "1.2.840.10045.4.3.2" });

export interface Dates {
  notBefore: Date;
  notAfter: Date;
}

const arrayBufferOf = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

function extension(extnID: string, value: object, critical = false): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

function named(name: string): x509.Name {
  const value = new x509.AttributeValue({ utf8String: name.slice(0, MOST_NAME_CHARACTERS) });
  const attribute = new x509.AttributeTypeAndValue({ type: COMMON_NAME, value });
  return new x509.Name([new x509.RelativeDistinguishedName([attribute])]);
}

/** The first method of RFC 5280, 4.2.1.2. */
function identifierOf({ subjectPublicKey }: x509.SubjectPublicKeyInfo): Uint8Array {
  return hash("sha1", new Uint8Array(subjectPublicKey), "buffer");
}

const { digitalSignature, keyCertSign } = x509.KeyUsageFlags;
const OF_A_CA = [
  extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: true, pathLenConstraint: 0 }), true),
  extension(x509.id_ce_keyUsage, new x509.KeyUsage(keyCertSign | digitalSignature), true),
];
const OF_A_HOST = [
  extension(x509.id_ce_basicConstraints, new x509.BasicConstraints(), true),
  extension(x509.id_ce_keyUsage, new x509.KeyUsage(digitalSignature), true),
  extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth, x509.id_kp_clientAuth])),
];

/** Signs certificates with a CA's P-256 key. It takes public keys as SPKI in DER, and gives PEM. */
export class Issuer {
  readonly #key: KeyObject;
  readonly #name: x509.Name;
  readonly #publicKey: x509.SubjectPublicKeyInfo;
  readonly #identifier: x509.Extension;

  private constructor(key: KeyObject, name: x509.Name, publicKey: x509.SubjectPublicKeyInfo) {
    const keyIdentifier = new x509.KeyIdentifier(identifierOf(publicKey));
    this.#key = key;
    this.#name = name;
    this.#publicKey = publicKey;
    this.#identifier = extension(x509.id_ce_authorityKeyIdentifier, new x509.AuthorityKeyIdentifier({ keyIdentifier }));
  }

  /** For the CA that has this certificate. */
  static of(key: KeyObject, certificate: string): Issuer {
    const { tbsCertificate } = AsnConvert.parse(new X509Certificate(certificate).raw, x509.Certificate);
    return new Issuer(key, tbsCertificate.subject, tbsCertificate.subjectPublicKeyInfo);
  }

  /** The certificate of a new CA. */
  static found(key: KeyObject, publicKey: Buffer, name: string, dates: Dates): string {
    const issuer = new Issuer(key, named(name), AsnConvert.parse(publicKey, x509.SubjectPublicKeyInfo));
    return issuer.#sign(issuer.#name, issuer.#publicKey, dates, OF_A_CA);
  }

  /** For a server or a client with these names and addresses. */
  certify(hosts: string[], publicKey: Buffer, dates: Dates): string {
    const names = hosts.map((host) => new x509.GeneralName(isIP(host) ? { iPAddress: host } : { dNSName: host }));
    const extensions = [...OF_A_HOST, extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName(names))];
    return this.#sign(named(hosts[0]!), AsnConvert.parse(publicKey, x509.SubjectPublicKeyInfo), dates, extensions);
  }

  #sign(subject: x509.Name, publicKey: x509.SubjectPublicKeyInfo, dates: Dates, extensions: x509.Extension[]): string {
    const identifier = extension(
      x509.id_ce_subjectKeyIdentifier,
      new x509.SubjectKeyIdentifier(identifierOf(publicKey)),
    );
    const tbsCertificate = new x509.TBSCertificate({
      version: x509.Version.v3,
      // The first byte keeps it positive, and in DER's shortest form.
      serialNumber: arrayBufferOf(randomBytes(17).fill(1, 0, 1)),
      signature: ECDSA_WITH_SHA256,
      issuer: this.#name,
      validity: new x509.Validity(dates),
      subject,
      subjectPublicKeyInfo: publicKey,
      extensions: new x509.Extensions([...extensions, identifier, this.#identifier]),
    });
    const signatureValue = arrayBufferOf(
      sign("sha256", new Uint8Array(AsnConvert.serialize(tbsCertificate)), this.#key),
    );
    const whole = new x509.Certificate({ tbsCertificate, signatureAlgorithm: ECDSA_WITH_SHA256, signatureValue });
    return new X509Certificate(new Uint8Array(AsnConvert.serialize(whole))).toString();
  }
}
