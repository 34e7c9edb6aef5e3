import { X509Certificate, type KeyObject } from "node:crypto";
import type { Socket } from "node:net";
import type { Command, CommandResult } from "../../shared/action.ts";
import type { Log } from "../../shared/log.ts";
import type { LocalAddress } from "../../shared/net/interfaces.ts";
import type { Unicast } from "../../shared/net/unicast.ts";
import type { NodeId, ProbeHealth } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Sample } from "../../shared/series.ts";
import type { Description } from "../../shared/wire/description.ts";
import { withFieldLimit } from "../../shared/wire/field-limit.ts";
import {
  Announcement,
  Down,
  type Beat,
  type Inquiry,
  type Order,
  type Parcel,
  type Ping,
} from "../../shared/wire/generated/wire.js";
import {
  AGENT_PORT,
  COLLECTOR,
  JOINED_AFTER_BACKUP,
  HEARTBEAT_MS,
  WELCOME,
  type Goodbye,
} from "../../shared/wire/protocol.ts";
import type { SegmentSpan } from "../../shared/wire/segment.ts";
import { verifyCommand, verifySuccession } from "../../shared/wire/signed.ts";
import { Discovery } from "../discovery.ts";
import type { Identity } from "../identity.ts";
import type { SteadyClock } from "../steady-clock.ts";
import type { Dialer, Link } from "./dial.ts";
import type { Outbox } from "./outbox.ts";
import { Recorder } from "./recorder.ts";
import { AggregatorRole } from "./role.ts";
import { Route, type RouteEffect, type Source } from "./route.ts";
import { Session } from "./session.ts";

/** An older ping may be a recording. */
const PING_VALID_MS = 30_000;
const GOODBYE_MS = 3000;

/** Another machine is running with this identity, or a restore of the collector has lost it. */
export type RejoinCause = "copy" | "restore";

export interface UplinkOptions {
  identity: Identity;
  address: string | undefined;
  unicast: Unicast;
  dialer: Pick<Dialer, "dial">;
  outbox: Outbox;
  clock: SteadyClock;
  log: Log;
  describe(): Description;
  health(): readonly ProbeHealth[];
  execute(command: Command, expired: boolean, reply: (result: CommandResult) => void): void;
  noted(topic: string, message: unknown): void;
  mustJoinAgain(cause: RejoinCause): void;
}

const nameOf = (target: NodeId): string => (target === COLLECTOR ? "the collector" : `the aggregator (node ${target})`);

/** Carries out what `Route` and `Outbox` decide, on real sockets. */
export class Uplink {
  readonly role: AggregatorRole;
  readonly #options: UplinkOptions;
  readonly #collectorKey: KeyObject;
  readonly #route: Route;
  readonly #discovery: Discovery;
  readonly #recorder = new Recorder();
  readonly #links = new Map<NodeId, Link>();
  #session: { with: Session; through: NodeId } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #leaving: { goodbye: Goodbye; confirmed: () => void } | undefined;
  #closed = false;
  /** The collector's clock less the steady clock, once it has said. */
  offsetMs = NaN;

  constructor(options: UplinkOptions) {
    const { identity, address, unicast, log } = (this.#options = options);
    this.#collectorKey = new X509Certificate(identity.ca).publicKey;
    this.#route = new Route(identity.node, Math.random);
    const listener = {
      domain: () => options.describe().domain,
      announced: (announcement: Uint8Array, source: Source) => this.#announced(announcement, source),
      pinged: (ping: Ping) => this.#pinged(ping),
    };
    this.#discovery = new Discovery(identity, unicast, address, listener, log);
    this.role = new AggregatorRole({
      identity,
      route: this.#route,
      log,
      collectorTime: () => options.clock.now() + this.offsetMs,
      collectorLink: () => this.#links.get(COLLECTOR),
      announce: (announcement) => this.#discovery.setAnnouncement(announcement),
    });
  }

  /** Whether the collector is hearing this node. */
  get connected(): boolean {
    return this.#session?.with.open ?? false;
  }

  /** Call it once a heartbeat. */
  tick(now: number): void {
    this.#apply(this.#route.tick(now));
    this.#discovery.tick(now);
    this.role.aggregator?.countHeartbeats();
    this.#askForReplay();
  }

  send(samples: readonly Sample[], urgent: boolean): void {
    if (this.#closed) return;
    const { clock, outbox } = this.#options;
    const time = clock.now();
    const { span, frame } = this.#recorder.record({
      samples,
      health: this.#options.health(),
      time,
      epoch: this.#route.epoch,
    });
    this.#session?.with.sendFrame(frame, urgent);
    outbox.add(span, frame, this.connected, time);
  }

  /** Starts over on these addresses: at first, after a sleep, and when the network comes up. */
  restart(addresses: readonly LocalAddress[]): void {
    this.#recorder.cut();
    this.#discovery.join(addresses);
    this.#apply(this.#route.restart(performance.now()));
  }

  addressesChanged(addresses: readonly LocalAddress[]): void {
    this.#discovery.join(addresses);
    this.describeAgain();
  }

  /** Says whether there was a session to take it. */
  tell(topic: string, message: unknown): boolean {
    this.#session?.with.report({ note: { topic, json: JSON.stringify(message) } });
    return this.connected;
  }

  describeAgain(): void {
    this.#session?.with.report({ description: JSON.stringify(this.#options.describe()) });
  }

  /** A connection to the agent's port: a member, or a probe that wanted only to be accepted. */
  accept(socket: Socket): void {
    if (this.role.aggregator) this.role.aggregator.accept(socket);
    else socket.destroy();
  }

  async close(goodbye?: Goodbye): Promise<void> {
    if (goodbye && this.#route.collectorInReach) await this.#sayGoodbye(goodbye);
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#discovery.close();
    this.role.aggregator?.close();
    this.#options.outbox.sessionEnded();
    await Promise.all([...this.#links.values()].map((link) => link.finish()));
  }

  /** When a whole room goes down, the aggregator goes too, so the goodbye is repeated on any route until it is confirmed. */
  async #sayGoodbye(goodbye: Goodbye): Promise<void> {
    const ticker = setInterval(() => this.#apply(this.#route.tick(performance.now())), HEARTBEAT_MS / 4);
    await new Promise<void>((confirmed) => {
      this.#leaving = { goodbye, confirmed };
      this.#session?.with.report({ goodbye });
      setTimeout(confirmed, GOODBYE_MS).unref();
    });
    clearInterval(ticker);
  }

  #apply(effects: readonly RouteEffect[]): void {
    if (this.#closed) return;
    for (const effect of effects) {
      if (effect.type === "dial") this.#dial(effect.target, effect.addresses);
      else if (effect.type === "hangUp") this.#hangUp(effect.target, effect.reason);
      else if (effect.type === "greet") this.#greet(effect.target);
      else if (effect.type === "endSession") this.#endSession();
      else if (effect.type === "keepAlive") this.#links.get(effect.target)?.send(new Uint8Array());
      else if (effect.type === "serve") this.#serve(effect.epoch);
      else this.#discovery.solicit();
    }
    const waitMs = this.#route.wakeInMs;
    clearTimeout(this.#timer);
    if (waitMs !== undefined)
      this.#timer = setTimeout(() => this.#apply(this.#route.tick(performance.now())), waitMs + 1);
  }

  #dial(target: NodeId, addresses: readonly string[]): void {
    const { identity, log } = this.#options;
    const { hosts, port } = target === COLLECTOR ? identity.collector : { hosts: addresses, port: AGENT_PORT };
    let opened = false;
    const closed = (reason: string): void => {
      this.#forget(target);
      log.warn(`${opened ? "lost" : "cannot reach"} ${nameOf(target)}: ${reason}`);
      if (target === COLLECTOR && reason.includes(JOINED_AFTER_BACKUP)) this.#options.mustJoinAgain("restore");
      this.#apply(this.#route.failed(performance.now(), target));
    };
    const message = (bytes: Buffer): void => {
      try {
        const down = Down.decode(withFieldLimit(bytes));
        const beat = down.beat as Beat | null;
        if (beat) {
          const now = performance.now();
          this.#apply(opened ? this.#route.beat(now, beat) : this.#route.opened(now, target, beat));
          opened = true;
          const { aggregator } = this.role;
          if (target === COLLECTOR && aggregator) [aggregator.busy, aggregator.watched] = [beat.busy, beat.watched];
        }
        if (this.#links.get(target) === link) this.#receive(target, down);
      } catch (error) {
        log.warn(`ignored a message from ${nameOf(target)}: ${messageOf(error)}`);
      }
    };
    const link = this.#options.dialer.dial(target, hosts, port, { message, closed });
    this.#links.set(target, link);
  }

  #hangUp(target: NodeId, reason: string): void {
    const link = this.#links.get(target);
    if (link && this.#session?.through === target) this.#options.log.info(`left ${nameOf(target)}: ${reason}`);
    link?.close();
    this.#forget(target);
  }

  #forget(target: NodeId): void {
    this.#links.delete(target);
    if (target === COLLECTOR && this.role.aggregator) this.role.aggregator.busy = false;
  }

  #greet(target: NodeId): void {
    const { identity, clock } = this.#options;
    if (this.connected) this.#endSession();
    this.#session ??= {
      with: new Session(this.#links.get(target)!, Buffer.from(identity.key, "base64")),
      through: target,
    };
    const description = JSON.stringify(this.#options.describe());
    this.#session.with.greet({
      boot: this.#recorder.boot,
      time: clock.now(),
      description,
      foundBy: this.#route.source,
    });
  }

  #endSession(): void {
    this.#session = undefined;
    this.#options.outbox.sessionEnded();
    this.role.aggregator?.setUpstream(false);
  }

  #receive(target: NodeId, down: Down): void {
    if (down.announcement.length > 0) this.#announced(down.announcement, "aggregator");
    if (target === COLLECTOR) this.role.aggregator?.deliver(down.parcels as Parcel[]);
    const session = this.#session?.through === target ? this.#session.with : undefined;
    if (!session) return;
    if (down.reset) this.#apply(this.#route.reset(performance.now()));
    else if (down.nonce.length > 0) this.#welcomed(target, session.welcome(down));
    else if (down.sealed.length > 0) this.#obey(session, session.order(down));
  }

  #welcomed(target: NodeId, verdict: number | undefined): void {
    if (verdict === WELCOME.copy) this.#options.mustJoinAgain("copy");
    if (verdict !== WELCOME.goAhead) return;
    this.#options.log.info(`sending to ${nameOf(target)}`);
    this.#route.ordered();
    this.#recorder.cut();
    this.send([], true);
    if (this.#leaving) return this.#session?.with.report({ goodbye: this.#leaving.goodbye });
    this.describeAgain();
    this.role.aggregator?.setUpstream(true);
    this.#askForReplay();
  }

  #obey(session: Session, order: Order | undefined): void {
    const { identity, outbox, clock } = this.#options;
    if (!order) throw new Error("it is not sealed by the collector");
    this.#route.ordered();
    if (order.acknowledgement) {
      this.offsetMs = order.acknowledgement.offsetMs ?? 0;
      outbox.acknowledge(order.acknowledgement.stored as SegmentSpan[]);
      this.#askForReplay();
    }
    if (order.mayReplay) session.report({ replay: { segments: outbox.replay(clock.now()).map(({ bytes }) => bytes) } });
    if (order.inquiry) {
      const { node, round, addresses, ping } = order.inquiry as Inquiry;
      void this.#discovery.reach
        .probe(node, addresses, ping)
        .then((answer) => session.report({ finding: { node, round, answer } }));
    }
    if (order.farewell) this.#leaving?.confirmed();
    if (order.note) this.#options.noted(order.note.topic ?? "", JSON.parse(order.note.json ?? ""));
    if (order.appointment.length > 0) {
      const succession = verifySuccession(this.#collectorKey, order.appointment);
      this.#follow(order.appointment, succession, this.#route.appointed(performance.now(), succession));
    }
    if (order.command.length > 0) {
      const { node, boot, deadline, ...command } = verifyCommand(this.#collectorKey, order.command);
      if (node !== identity.node || boot !== this.#recorder.boot) throw new Error("the command is for another agent");
      this.#options.execute(command, clock.now() >= deadline, (result) => this.#session?.with.report({ result }));
    }
  }

  #askForReplay(): void {
    const { outbox, clock } = this.#options;
    const wantsReplay = this.connected ? outbox.asksToReplay(clock.now()) : 0;
    if (wantsReplay > 0) this.#session?.with.report({ wantsReplay });
  }

  #pinged({ time, unheardMs }: Ping): void {
    if (unheardMs === 0 || Math.abs(this.#options.clock.now() + this.offsetMs - time) > PING_VALID_MS) return;
    this.#apply(this.#route.nudged(performance.now(), unheardMs));
  }

  #announced(announcement: Uint8Array, source: Source): void {
    const { appointment, epoch } = Announcement.decode(announcement);
    const known = this.role.holds(appointment);
    const succession = known ? this.#route.succession! : verifySuccession(this.#collectorKey, appointment);
    if (succession.domain !== this.#options.describe().domain) return;
    this.#follow(appointment, succession, this.#route.announced(performance.now(), succession, epoch, source));
  }

  #follow(appointment: Uint8Array, succession: unknown, effects: readonly RouteEffect[]): void {
    const changed = this.#route.succession === succession && this.role.keep(appointment);
    this.#apply(effects);
    if (changed && this.role.aggregator) this.#serve(this.#route.epoch);
  }

  #serve(epoch: number): void {
    if (!this.role.serve(epoch) || !this.connected) return;
    // The frame carries the epoch, which tells the collector that this node is serving.
    this.send([], true);
    this.role.aggregator?.setUpstream(true);
  }
}
