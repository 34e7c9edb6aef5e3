import { createHash, createPublicKey, generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { TLSSocket } from "node:tls";
import { writeDurably } from "../shared/durable-file.ts";
import type { Log } from "../shared/log.ts";
import { hostAndPort } from "../shared/net/interfaces.ts";
import { messageOf, Refusal } from "../shared/refusal.ts";
import { VERSION, VERSION_HEADER } from "../shared/version.ts";
import type { Description, JoinAnswer, JoinRequest } from "../shared/wire/description.ts";
import { certificateName, COLLECTOR, JOIN_PATH } from "../shared/wire/protocol.ts";
import { fingerprintOf, type JoinToken } from "../shared/wire/token.ts";
import { saveIdentity, type Identity } from "./identity.ts";
import { connectByFingerprint, fromAddress } from "./uplink/connect.ts";
import { exchange, subnetThrough } from "./uplink/exchange.ts";

const CONNECT_MS = 10_000;
/** A collector that a whole fleet is joining accepts each connection, and lets it wait for its turn. */
const ANSWER_MS = 120_000;
const LONGEST_WAIT_MS = 15_000;

export interface Enrolment {
  dataDir: string;
  address: string | undefined;
  cards: string[];
  given: Identity["given"];
  /** A token, or an identity that no longer stands for this machine. */
  credential: JoinToken | Identity;
  /** The spool holds this machine's own readings. */
  keepsSpool: boolean;
  describe(subnet: string | undefined): Description;
  log: Log;
  signal: AbortSignal;
}

/** `request` is told the address that this machine has in the connection. */
async function askToJoin(
  socket: TLSSocket,
  signal: AbortSignal,
  request: (from: string) => JoinRequest,
): Promise<JoinAnswer> {
  const headers = { [VERSION_HEADER]: VERSION, host: certificateName(COLLECTOR) };
  // As an option of `connect`, the signal would keep every socket for good.
  const options = { path: JOIN_PATH, headers, signal, method: "POST" };
  socket.setTimeout(CONNECT_MS, () => socket.destroy(new Error("no answer")));
  socket.once("connect", () => socket.setTimeout(ANSWER_MS));
  const { response, text } = await exchange(socket, options, (own) => JSON.stringify(request(own)));
  if (response.statusCode === 200) return JSON.parse(text) as JoinAnswer;
  const final = [400, 403, 426].includes(response.statusCode ?? 0);
  throw final ? new Refusal(`the collector refuses this node: ${text}`) : new Error(text);
}

/** The key is stored before it is shown, so that a join whose answer was lost gives the same node when it is repeated. */
function pendingKey(path: string): string {
  if (!existsSync(path)) {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    writeDurably(path, privateKey.export({ type: "pkcs8", format: "pem" }).toString());
  }
  return readFileSync(path, "utf8");
}

async function enrolAt(host: string, enrolment: Enrolment, privateKey: string): Promise<Identity> {
  const { credential, address, cards, given, signal } = enrolment;
  const { hosts, port } = "secret" in credential ? credential : credential.collector;
  const fingerprint = "secret" in credential ? credential.fingerprint : fingerprintOf(credential.ca);
  const shown = "secret" in credential ? {} : { cert: credential.certificate, key: credential.privateKey };
  const socket = connectByFingerprint(fingerprint, { host, port, ...fromAddress(address), ...shown });
  let subnet: string | undefined;
  const answer = await askToJoin(socket, signal, (own) => ({
    secret: "secret" in credential ? credential.secret : undefined,
    publicKey: createPublicKey(privateKey).export({ type: "spki", format: "der" }).toString("base64"),
    attempt: createHash("sha256").update(privateKey).digest("hex"),
    description: enrolment.describe((subnet = subnetThrough(own, address))),
  }));
  const collector = { hosts: [host, ...hosts.filter((other) => other !== host)], port };
  return { ...answer, privateKey, collector, subnet, cards, given };
}

/** Becomes a new node of the fleet. It waits for as long as the collector is out of reach, but a refusal is final. */
export async function enrol(enrolment: Enrolment): Promise<Identity> {
  const { dataDir, credential, log, signal } = enrolment;
  const { hosts, port } = "secret" in credential ? credential : credential.collector;
  const keyPath = join(dataDir, "joining.key");
  const privateKey = pendingKey(keyPath);
  for (let waitMs = 500; ; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
    let refusal: Refusal | undefined;
    for (const host of hosts) {
      try {
        const identity = await enrolAt(host, enrolment, privateKey);
        // Readings of the node that this one was copied from must not pass for its own.
        if (!enrolment.keepsSpool) rmSync(join(dataDir, "spool"), { recursive: true, force: true });
        saveIdentity(dataDir, identity);
        rmSync(keyPath);
        return identity;
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof Refusal) refusal ??= error;
        else log.warn(`cannot join through ${hostAndPort(host, port)} yet: ${messageOf(error)}`);
      }
    }
    if (refusal) throw refusal;
    await sleep(waitMs * (0.5 + Math.random()), undefined, { signal });
  }
}
