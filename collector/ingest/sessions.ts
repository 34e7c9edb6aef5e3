import { randomBytes, type KeyObject } from "node:crypto";
import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Command, CommandResult } from "../../shared/action.ts";
import { Footprint } from "../../shared/footprint.ts";
import { ANSWERS } from "../../shared/net/reach.ts";
import type { NodeId } from "../../shared/node.ts";
import { withFieldLimit } from "../../shared/wire/field-limit.ts";
import {
  Frame,
  Hello,
  Report,
  Welcome,
  type Finding,
  type Order,
  type Result,
  type Up,
} from "../../shared/wire/generated/wire.js";
import { COLLECTOR, GOODBYES, HEARTBEAT_MS, MOST_REPLAYED_SEGMENTS, WELCOME } from "../../shared/wire/protocol.ts";
import { NONCE_BYTES, SessionKeys } from "../../shared/wire/session-keys.ts";
import { signCommand } from "../../shared/wire/signed.ts";
import type { CommandChannel, Core, NoteChannel } from "../core.ts";
import { descriptionSchema, parseFromAgent } from "../fleet/description.ts";
import type { Roster } from "../fleet/roster.ts";
import type { Tree } from "../tree/tree.ts";
import type { Intake } from "./intake.ts";
import { noteIn } from "./note.ts";
import { checkFrame, healthIn, newSession, replayedSegment, sendOrder, type Path, type Session } from "./session.ts";
import { PROMPT_MS, Timeline } from "./timeline.ts";

const OFFER_MS = 5000;
const RESULT_STATUSES = ["done", "running", "failed", "refused", "expired"] as const;

export interface SessionParts {
  core: Core;
  roster: Roster;
  tree: Tree;
  intake: Intake;
  signingKey: KeyObject;
  /** Carries out what the tree has decided, so that a node is up before its samples are judged. */
  settle(): void;
}

interface SessionEvents {
  result: [node: NodeId, result: CommandResult];
  begin: [node: NodeId, session: Session];
  note: [node: NodeId, topic: string, message: unknown];
}

/** Opens and ends sessions, and passes on what arrives in them once it is known to come from the node itself. */
export class Sessions extends EventEmitter<SessionEvents> implements CommandChannel, NoteChannel {
  readonly #parts: SessionParts;
  readonly #byNode = new Map<NodeId, Session>();

  constructor(parts: SessionParts) {
    super();
    this.#parts = parts;
  }

  /** Throws the reason if the message is refused. */
  receive(path: Path, up: Up, arrivedAt: number, now: number): void {
    if (up.frame.length > 0) this.#frame(path, up, arrivedAt, now);
    else if (up.nonce.length > 0) this.#hello(path, up, arrivedAt);
    // An empty message only asks for a beat.
    else if (up.sealed.length === 0) return;
    else if (path.session) this.#report(path.session, up);
    else path.send({ reset: true });
  }

  /** The path has closed. */
  closed(path: Path): void {
    if (path.session && path.via === COLLECTOR) this.#parts.tree.unlinked(path.node);
    this.#end(path.session);
    path.offer = undefined;
  }

  /** Ends a node's session, or every session, and asks for a new one. */
  reset(node?: NodeId): void {
    for (const session of node === undefined ? [...this.#byNode.values()] : [this.#byNode.get(node)]) {
      session?.path.send({ reset: true });
      this.#end(session);
    }
  }

  order(node: NodeId, order: Order.$Properties): boolean {
    const session = this.#byNode.get(node);
    if (session && order.acknowledgement) order.acknowledgement.offsetMs = session.offsetMs;
    if (session) sendOrder(session, order);
    return session !== undefined;
  }

  send(node: NodeId, command: Command, validForMs: number): boolean {
    const session = this.#byNode.get(node);
    if (!session) return false;
    const deadline = validForMs > 0 ? session.timeline.agentTime(performance.now()) + validForMs : 0;
    return this.order(node, {
      command: signCommand(this.#parts.signingKey, { ...command, node, boot: session.boot, deadline }),
    });
  }

  tell(node: NodeId, topic: string, message: unknown): boolean {
    return this.order(node, { note: { topic, json: JSON.stringify(message) } });
  }

  #hello(path: Path, up: Up, now: number): void {
    const { offer } = path;
    if (offer?.nonce.equals(up.nonce) && now - offer.madeAt < OFFER_MS) return path.send(offer.welcome);
    const record = this.#parts.roster.get(path.node);
    if (!record || record.revoked || record.agentless) throw new Error("it is revoked, or not in the roster");
    const nodeKey = Buffer.from(record.key, "base64");
    const plain = new SessionKeys("collector", nodeKey, up.nonce).open(up.sealed);
    if (!plain) throw new Error("its greeting is not sealed with its key");
    const hello = Hello.decode(plain);
    const { boot, time, foundBy } = hello;
    if (!Number.isSafeInteger(time) || !Number.isSafeInteger(boot)) throw new Error("its greeting has no proper time");
    const description = parseFromAgent(hello.description, descriptionSchema);

    const nonce = randomBytes(NONCE_BYTES);
    const keys = new SessionKeys("collector", nodeKey, up.nonce, nonce);
    const verdict = this.#verdict(path, boot, now);
    const welcome = { nonce, sealed: keys.seal(Welcome.encode({ verdict }).finish()) };
    path.send(welcome);
    if (verdict !== WELCOME.goAhead) return;
    const node = this.#parts.core.fleet.get(record.id)!;
    const timeline = new Timeline(record, boot, time, now);
    const session = newSession({ path, record, node, boot, keys, timeline, description, foundBy }, now);
    path.offer = { session, nonce: Buffer.from(up.nonce), welcome, madeAt: now };
  }

  /** A second run of a node is a restart if the first falls silent, and a copy if the first goes on sending. */
  #verdict(path: Path, boot: number, now: number): number {
    const rival = this.#byNode.get(path.node);
    if (!rival || rival.boot === boot || now - rival.sentAt > 2.5 * HEARTBEAT_MS) return WELCOME.goAhead;
    path.contendedAt ??= now;
    return rival.sentAt > path.contendedAt + HEARTBEAT_MS / 2 ? WELCOME.copy : WELCOME.wait;
  }

  #frame(path: Path, { frame: bytes, mac }: Up, arrivedAt: number, now: number): void {
    const { core, roster, tree, intake } = this.#parts;
    const offered = path.offer && path.offer.session.keys.frameKey.matches(bytes, mac) ? path.offer : undefined;
    if (offered) this.#begin(offered.session, arrivedAt - offered.madeAt < 2 * OFFER_MS, arrivedAt);
    const { session } = path;
    if (!session) return path.send({ reset: true });
    session.footprint.fetch();
    // On the node's own link, TLS vouches for each frame, and the MAC only tells an old session from an offered one.
    const isVouchedFor = offered || (path.via === COLLECTOR && !path.offer);
    if (!isVouchedFor && !session.keys.frameKey.matches(bytes, mac)) throw new Error("a frame does not carry its MAC");

    const { record, node, timeline } = session;
    try {
      const frame = Frame.decode(withFieldLimit(bytes));
      const span = { boot: session.boot, first: frame.segment, last: frame.sequence };
      // An aggregator under strain drops batches. The new session that follows replays them.
      if (!intake.follows(node.id, span)) return this.reset(node.id);
      if (span.first === span.last) session.keyframeTime = frame.time;
      checkFrame(frame, session.keyframeTime);
      const lagMs = timeline.observe(frame, arrivedAt);
      if (span.first === span.last) {
        session.decoder.beginSegment();
        session.offsetMs = timeline.offsetMs(performance.now(), Date.now(), () => roster.save(record));
      }
      const samples = session.decoder.decode(frame);
      intake.add(node.id, span, bytes, session.offsetMs);
      session.sentAt = arrivedAt - lagMs;
      tree.heard(node.id, path.via, frame.epoch, offered !== undefined, lagMs);
      if (offered) this.order(node.id, { acknowledgement: {} });
      this.#parts.settle();
      if (timeline.isDoubtful) this.reset(node.id);
      const health = frame.health.length > 0 ? healthIn(frame) : undefined;
      if (health && !isDeepStrictEqual(health, node.health)) core.fleet.update(node, { health });
      if (now - session.sentAt <= PROMPT_MS && samples.length > 0)
        core.fleet.receive(node, samples, frame.time + session.offsetMs, now);
      if (frame.tables.length > 0) session.footprint = this.#footprintOf(session);
    } catch (error) {
      this.reset(node.id);
      throw error;
    }
  }

  #footprintOf({ path, keys, timeline, decoder, node }: Session): Footprint {
    const { core, tree, intake } = this.#parts;
    const footprint = new Footprint();
    footprint.add(timeline);
    if (path.via !== COLLECTOR) {
      footprint.add(keys);
      keys.frameKey.mark(footprint);
    }
    decoder.mark(footprint);
    intake.mark(node.id, footprint);
    tree.mark(node.id, footprint);
    core.fleet.mark(node, footprint);
    return footprint;
  }

  #begin(session: Session, inTime: boolean, now: number): void {
    const { path, record } = session;
    path.offer = undefined;
    if (this.#parts.roster.get(record.id) !== record || record.revoked) return;
    if (!inTime || this.#verdict(path, session.boot, now) !== WELCOME.goAhead) return this.#end(path.session);
    this.#end(this.#byNode.get(record.id));
    path.session = session;
    this.#byNode.set(record.id, session);
    this.#parts.roster.describe(record, session.description);
    this.emit("begin", record.id, session);
  }

  #end(session: Session | undefined): void {
    if (!session) return;
    session.path.session = undefined;
    this.#byNode.delete(session.record.id);
    this.#parts.intake.sessionEnded(session.record.id);
  }

  #report(session: Session, { sealed }: Up): void {
    const { roster, tree, intake } = this.#parts;
    const { id } = session.record;
    const plain = session.keys.open(sealed);
    if (!plain) throw new Error("a report is not sealed with its key");
    const report = Report.decode(withFieldLimit(plain));
    if (report.description) roster.describe(session.record, parseFromAgent(report.description, descriptionSchema));
    if (report.wantsReplay) intake.wantsReplay(id, report.wantsReplay);
    if (report.replay && intake.endTurn(id)) {
      const segments = report.replay.segments?.slice(0, MOST_REPLAYED_SEGMENTS) ?? [];
      for (const bytes of segments) intake.replayed(replayedSegment(session, bytes));
    }
    if (report.finding) {
      const { node, round, answer } = report.finding as Finding;
      tree.probed(node, round, id, ANSWERS.find((known) => known === answer) ?? "unsure");
    }
    if (report.result) {
      const { key, reason, output, status: told } = report.result as Result;
      const status = RESULT_STATUSES.find((known) => known === told) ?? "failed";
      this.emit("result", id, { key, status, reason: reason.slice(0, 1000), output: output.slice(-16_384) });
    }
    if (report.note) this.emit("note", id, report.note.topic ?? "", noteIn(report.note.json ?? ""));
    const goodbye = GOODBYES.find((known) => known === report.goodbye);
    if (goodbye) {
      sendOrder(session, { farewell: true });
      tree.goodbye(id, goodbye);
      this.#end(session);
    }
  }
}
