import type { Log } from "../../shared/log.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import { CERTIFICATE_TOPIC } from "../../shared/wire/protocol.ts";
import type { NoteChannel } from "../core.ts";
import type { Roster } from "../fleet/roster.ts";
import type { Authority } from "./authority.ts";
import { eachHour, isDue } from "./lifetime.ts";

/** Between two certificates. A whole fleet can be due at once: after a summer, or when the clock is set. */
const PAUSE_MS = 20;

interface RenewalParts {
  authority: Pick<Authority, "certifyNode">;
  roster: Pick<Roster, "get">;
  notes: NoteChannel;
  log: Log;
}

/**
 * Sends each node a new certificate in its session, when the one that it says it has is due. The key stays and nothing
 * is stored here, so no crash, lost note or restore can leave the two sides at odds: the node is just due again.
 */
export class Renewals {
  readonly #parts: RenewalParts;
  /** The nodes that had a session when last tried. */
  readonly #present = new Set<NodeId>();
  readonly #waiting = new Set<NodeId>();
  readonly #hourly: NodeJS.Timeout;
  #turn: NodeJS.Timeout | undefined;

  constructor(parts: RenewalParts) {
    this.#parts = parts;
    parts.notes.on("begin", (node) => {
      this.#present.add(node);
      this.#review(node);
    });
    this.#hourly = eachHour(() => this.#present.forEach((node) => this.#review(node)));
  }

  close(): void {
    clearInterval(this.#hourly);
    clearTimeout(this.#turn);
    this.#waiting.clear();
  }

  #keyIfDue(node: NodeId): string | undefined {
    const record = this.#parts.roster.get(node);
    const expires = record?.description.certificateExpires;
    return expires !== undefined && !record!.revoked && isDue(node, expires, Date.now())
      ? record!.publicKey
      : undefined;
  }

  #review(node: NodeId): void {
    if (this.#keyIfDue(node)) this.#waiting.add(node);
    this.#plan();
  }

  #plan(): void {
    if (this.#waiting.size > 0) this.#turn ??= setTimeout(() => this.#renewNext(), PAUSE_MS);
  }

  #renewNext(): void {
    const { authority, notes, log } = this.#parts;
    const node = this.#waiting.values().next().value!;
    this.#waiting.delete(node);
    try {
      const key = this.#keyIfDue(node);
      const certificate = key && authority.certifyNode(node, Buffer.from(key, "base64"));
      if (certificate && !notes.tell(node, CERTIFICATE_TOPIC, certificate)) this.#present.delete(node);
    } catch (error) {
      log.error(`cannot renew the certificate of node ${node}: ${messageOf(error)}`);
    }
    this.#turn = undefined;
    this.#plan();
  }
}
