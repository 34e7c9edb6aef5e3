import { createPublicKey, type X509Certificate } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { TLSSocket } from "node:tls";
import * as z from "zod";
import type { Log } from "../../shared/log.ts";
import { certifiedNode } from "../../shared/net/link-server.ts";
import { otherProtocol } from "../../shared/net/other-protocol.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { JoinAnswer } from "../../shared/wire/description.ts";
import { CA_PATH, JOIN_PATH, JOINED_AFTER_BACKUP } from "../../shared/wire/protocol.ts";
import type { LostJoins } from "../backup/lost-joins.ts";
import { descriptionSchema, MOST_DESCRIPTION_BYTES, parseFromAgent } from "../fleet/description.ts";
import type { NodeRecord } from "../fleet/record.ts";
import type { Roster } from "../fleet/roster.ts";
import { Slots } from "../slots.ts";
import type { Authority } from "./authority.ts";
import type { JoinTokens } from "./join-tokens.ts";
import { hashOf } from "./secret-hash.ts";

/** A few seconds of work, well within an agent's patience. Those who are turned away ask again. */
const MOST_WAITING = 256;

/** Anybody can send a request, slowly. A usual one is under 16 KiB, and so never waits behind large ones. */
const SMALL_BYTES = 16 * 1024;
const MOST_LARGE = 32;

/** The description is checked only once its sender is known to be welcome, since that is most of the work. */
const requestSchema = z.object({
  secret: z.string().optional(),
  publicKey: z.base64().max(256),
  attempt: z.string().min(32),
  description: z.looseObject({}),
});
type Joining = z.output<typeof requestSchema>;

/** Decides who gets a certificate, and whose certificate still counts. */
export class Enrolment {
  readonly #authority: Authority;
  readonly #tokens: JoinTokens;
  readonly #roster: Roster;
  readonly #lost: LostJoins;
  readonly #log: Log;
  /** A join takes milliseconds, and a hall that is switched on for the first time must not hold up heartbeats. */
  readonly #turns = new Slots(1);
  #large = 0;

  constructor(authority: Authority, tokens: JoinTokens, roster: Roster, lost: LostJoins, log: Log) {
    this.#authority = authority;
    this.#tokens = tokens;
    this.#roster = roster;
    this.#lost = lost;
    this.#log = log;
  }

  /** Why a certificate from this CA is no longer good. Its age is no reason: the node needs a link to renew it. */
  objection(node: NodeId, certificate: X509Certificate): string | undefined {
    const record = this.#roster.get(node);
    const shown = certificate.publicKey.export({ type: "spki", format: "der" }).toString("base64");
    const remedy = "to join again, empty its data folder and give it a new token";
    if (this.#isLost(node)) return JOINED_AFTER_BACKUP;
    if (!record || record.publicKey !== shown) return `node ${node} is not in the roster; ${remedy}`;
    return record.revoked ? `${record.name} was revoked; ${remedy}` : undefined;
  }

  /** Answers the requests of a machine that has no link yet. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { remoteAddress } = request.socket;
    try {
      if (request.url === CA_PATH) return void response.end(this.#authority.certificate);
      if (request.url !== JOIN_PATH)
        throw new Refusal(otherProtocol(request, "the collector") ?? "this port is for Wakeherd's agents");
      const joining = parseFromAgent(await this.#bodyOf(request), requestSchema);
      if (this.#turns.load >= MOST_WAITING) return void response.writeHead(503).end("many nodes are joining just now");
      response.end(JSON.stringify(await this.#turns.run(() => this.#join(joining, request.socket as TLSSocket))));
    } catch (error) {
      this.#log.warn(`refused a join from ${remoteAddress}: ${messageOf(error)}`);
      response.writeHead(error instanceof Refusal ? 403 : 503, { connection: "close" }).end(messageOf(error));
    }
  }

  /** A node that the config declares has its id before it joins, so a restore leaves that without its key. */
  #isLost(node: NodeId): boolean {
    const record = this.#roster.get(node);
    return record ? record.agentless && !record.revoked && !this.#lost.isFound(node) : this.#lost.has(node);
  }

  async #bodyOf(request: IncomingMessage): Promise<string> {
    const length = Number(request.headers["content-length"]);
    if (length <= SMALL_BYTES) return text(request);
    if (!(length <= MOST_DESCRIPTION_BYTES))
      throw new Refusal("a request to join must state its length, of 1 MiB at most");
    if (this.#large >= MOST_LARGE) throw new Error(`${MOST_LARGE} large requests to join are under way already`);
    this.#large++;
    return text(request).finally(() => this.#large--);
  }

  async #join(request: Joining, socket: TLSSocket): Promise<JoinAnswer> {
    await yieldToOthers();
    // The answer to an earlier try was lost, and what let the machine in then may not do so twice.
    const { id, key, publicKey } =
      this.#roster.admitted(hashOf(request.attempt), request.publicKey) ?? this.#admit(request, socket);
    const certificate = this.#authority.certifyNode(id, Buffer.from(publicKey, "base64"));
    return { node: id, key, certificate, ca: this.#authority.certificate };
  }

  #admit({ secret, attempt, ...request }: Joining, socket: TLSSocket): NodeRecord {
    const shown = secret === undefined ? certifiedNode(socket, this.#authority.certificate) : undefined;
    const original = shown?.node;
    const lost = original !== undefined && this.#isLost(original) ? original : undefined;
    const objection = shown && lost === undefined ? this.objection(shown.node, shown.certificate) : undefined;
    if (objection) throw new Refusal(`it is a copy, and ${objection}`);
    const token = original === undefined ? this.#tokens.check(secret ?? "") : undefined;

    const description = parseFromAgent(JSON.stringify(request.description), descriptionSchema);
    const key = createPublicKey({ key: Buffer.from(request.publicKey, "base64"), format: "der", type: "spki" });
    if (key.asymmetricKeyDetails?.namedCurve !== "prime256v1") throw new Refusal("its key is not on the curve P-256");
    const publicKey = key.export({ type: "spki", format: "der" });
    const copyOf = original === undefined || lost !== undefined ? undefined : this.#roster.get(original);
    const applicant = { publicKey: publicKey.toString("base64"), attempt: hashOf(attempt), description, copyOf, lost };
    const record = this.#roster.admit(applicant, (id) => {
      if (token) this.#tokens.countUse(token);
      if (lost !== undefined && lost !== id) this.#lost.found(lost, id);
    });
    if (!record) throw new Error("the collector cannot write to its database");
    return record;
  }
}
