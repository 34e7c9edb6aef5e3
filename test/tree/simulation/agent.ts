// One run of an agent: the real Route, Outbox and SteadyClock, with plain objects in place of TLS and protobuf.
import { SteadyClock } from "../../../agent/steady-clock.ts";
import { Outbox } from "../../../agent/uplink/outbox.ts";
import { Route } from "../../../agent/uplink/route.ts";
import { BEAT_MS, COLLECTOR, SUCCESSOR_BEAT_MS } from "../../../shared/wire/protocol.ts";
import { Socket } from "./world.ts";

/** Shorter than the real ones, so that a short run sees many acknowledgements. */
const FRAMES_PER_SEGMENT = 25;
const EMPTY = {};
const payload = Buffer.alloc(2);

export class MemorySpool {
  segments = new Map();

  recover() {
    return [...this.segments.values()].map(({ boot, first, last, size }) => ({ boot, first, last, size }));
  }

  append({ boot, first, last }, bytes) {
    const kept = this.segments.get(`${boot} ${first}`) ?? { boot, first, last, size: 0, room: Buffer.alloc(0) };
    // A generated fleet appends 10,000 times a second, and cannot copy the whole segment for each.
    if (kept.size + bytes.length > kept.room.length)
      kept.room = Buffer.concat([kept.room], Math.ceil(1.5 * (kept.size + bytes.length)));
    kept.room.set(bytes, kept.size);
    this.segments.set(`${boot} ${first}`, Object.assign(kept, { last, size: kept.size + bytes.length }));
    return true;
  }

  read({ boot, first }) {
    const kept = this.segments.get(`${boot} ${first}`);
    return kept && { last: kept.last, bytes: kept.room.subarray(0, kept.size) };
  }

  remove({ boot, first }) {
    this.segments.delete(`${boot} ${first}`);
  }
}

export class SimulatedAgent {
  sockets = new Set();
  links = new Map();
  members = new Set();
  /** By sequence number: when each frame was made, by true time and by the steady clock. */
  madeAt = [NaN];
  times = [NaN];
  walls = [];
  segment = 0;
  serving = 0;
  upstream = false;
  busy = false;
  arrived = [false];
  session = undefined;
  parcels = undefined;
  wake = undefined;
  spooledAtDeath = undefined;

  constructor(fleet, host) {
    const { world } = fleet;
    [this.fleet, this.world, this.host, this.boot] = [fleet, world, host, fleet.runs.push(this)];
    host.process = this;
    this.clock = new SteadyClock({
      wall: () => world.now + host.wallShiftMs,
      monotonic: () => this.now,
      sinceBoot: () => world.now,
    });
    this.route = new Route(host.id, world.random);
    this.outbox = new Outbox(host.spool, { frames: 86_400, bytes: 1e8 });
    this.apply(this.route.restart(this.now));
    this.later(world.between(0, 1000), this.tick);
  }

  get now() {
    return this.world.now - this.host.sleptMs;
  }

  later(ms, work) {
    this.world.after(ms, () => this.host.run(this, work));
  }

  tick = () => {
    if (this.clock.woke()) {
      this.segment = 0;
      this.apply(this.route.restart(this.now));
    }
    this.sendFrame();
    this.apply(this.route.tick(this.now));
    this.askForReplay();
    if (this.serving && this.times.length % 30 === 0) this.announce();
    this.world.after(1000, this.tickIfRunning);
  };

  tickIfRunning = () => this.host.run(this, this.tick);

  sendFrame() {
    const time = this.clock.now();
    const last = this.times.push(time) - 1;
    this.madeAt.push(this.world.now);
    if (this.segment === 0 || last - this.segment >= FRAMES_PER_SEGMENT) this.segment = last;
    const wall = this.segment === last ? (this.walls[last] = this.world.now + this.host.wallShiftMs) : 0;
    const { boot, session } = this;
    const frame = { boot, first: this.segment, last, time, wall, epoch: this.route.epoch, session: session?.id };
    if (session?.open) session.link.send(frame);
    payload.writeUInt16LE(last);
    this.outbox.add(frame, payload, session?.open === true, time);
  }

  askForReplay() {
    const wantsReplay = this.session?.open ? this.outbox.asksToReplay(this.clock.now()) : 0;
    if (wantsReplay > 0) this.report({ wantsReplay });
  }

  report(report) {
    if (this.session?.open) this.session.link.send({ report, session: this.session.id });
  }

  apply(effects) {
    for (const effect of effects) {
      const { type, target } = effect;
      if (type === "dial") this.dial(target);
      else if (type === "greet") this.greet(target);
      else if (type === "endSession") this.endSession();
      else if (type === "keepAlive") this.links.get(target).socket.send(EMPTY);
      else if (type === "serve") this.serve(effect.epoch);
      else if (type === "solicit") this.fleet.solicit(this.host);
      else {
        this.links.get(target)?.socket?.close();
        this.links.delete(target);
        if (target === COLLECTOR) this.busy = false;
      }
    }
    const waitMs = this.route.wakeInMs;
    if (waitMs === undefined) return;
    const wake = (this.wake = () => this.wake === wake && this.apply(this.route.tick(this.now)));
    this.later(waitMs + 1, wake);
  }

  dial(target) {
    const { world, host } = this;
    const far = this.fleet.hosts[target];
    const link = { opened: false };
    const fail = () => {
      if (this.links.get(target) !== link) return;
      link.socket?.close();
      this.links.delete(target);
      if (target === COLLECTOR) this.busy = false;
      this.apply(this.route.failed(this.now, target));
    };
    this.links.set(target, link);
    if (!world.passes(host, far) || !world.passes(far, host)) return this.later(2000, fail);
    if (!far.process) return this.later(10, fail);
    const [near, accepted] = Socket.pair(world, host, far);
    link.socket = Object.assign(near, { onClose: fail, onMessage: (down) => this.receive(target, link, down) });
    world.after(30, () => far.run(accepted.process, () => accepted.open && far.process.accept(host.id, accepted)));
    this.later(10_000, () => link.opened || fail());
  }

  greet(target) {
    if (this.session?.open) this.endSession();
    this.session ??= { id: {}, link: this.links.get(target).socket, open: false };
    this.session.link.send({ hello: { boot: this.boot, time: this.clock.now() }, session: this.session.id });
  }

  endSession() {
    this.session = undefined;
    this.outbox.sessionEnded();
    this.setUpstream(false);
  }

  receive(target, link, down) {
    const { route } = this;
    if (down.beat)
      this.apply(link.opened ? route.beat(this.now, down.beat) : route.opened(this.now, target, down.beat));
    link.opened = true;
    if (down.beat && target === COLLECTOR) this.busy = down.beat.busy;
    if (this.links.get(target) !== link) return;
    if (down.announcement) this.announced(down.announcement, "aggregator");
    if (down.member && this.members.has(down.member)) down.member.socket.send(down.down);
    if (this.session?.link !== link.socket) return;
    if (down.reset) this.apply(route.reset(this.now));
    if (down.session !== this.session?.id || down.session === undefined) return;
    if (down.order && this.session.open) this.obey(down.order);
    if (!down.welcome || this.session.open) return;
    this.session.open = true;
    route.ordered();
    this.segment = 0;
    this.sendFrame();
    this.setUpstream(true);
    this.askForReplay();
  }

  obey({ stored, mayReplay, inquiry, succession }) {
    this.route.ordered();
    if (stored) this.outbox.acknowledge(stored);
    if (stored) this.askForReplay();
    if (mayReplay) this.report({ replay: this.outbox.replay(this.clock.now()) });
    if (succession) this.apply(this.route.appointed(this.now, succession));
    if (!inquiry) return;
    const { session } = this;
    this.world.probe(this.host, this.fleet.hosts[inquiry.node], (answer) => {
      if (this.session === session) this.report({ finding: { ...inquiry, answer } });
    });
  }

  announced({ succession, epoch }, source) {
    if (succession) this.apply(this.route.announced(this.now, succession, epoch, source));
  }

  get announcement() {
    return { succession: this.route.succession, epoch: this.route.epoch };
  }

  announce() {
    const { announcement } = this;
    this.fleet.multicast(this.host, (agent) => agent.announced(announcement, "multicast"));
  }

  serve(epoch) {
    const began = !this.serving;
    this.serving = epoch;
    if (epoch === 0) {
      for (const { socket } of this.members) {
        socket.send({ announcement: this.announcement });
        socket.close();
      }
      this.members.clear();
      return (this.upstream = false);
    }
    this.fleet.served(this.host, epoch);
    if (began) this.announce();
    if (this.session?.open) this.sendFrame();
    this.setUpstream(this.session?.open === true);
  }

  setUpstream(upstream) {
    if (!this.serving || upstream === this.upstream) return;
    this.upstream = upstream;
    this.parcels = undefined;
    for (const member of this.members) this.beat(member);
  }

  beat(member, announcement) {
    const successor = this.route.succession.holders.some(({ node }) => node === member.node);
    member.beatAt = this.now;
    member.toldBusy = this.busy;
    member.everyMs = successor ? SUCCESSOR_BEAT_MS : BEAT_MS;
    member.socket.send({ beat: { everyMs: member.everyMs, upstream: this.upstream, busy: this.busy }, announcement });
  }

  accept(node, socket) {
    if (!this.serving) return socket.close();
    const member = { node, socket, beatAt: 0, everyMs: 0 };
    this.members.add(member);
    socket.onMessage = (up) => {
      if (this.now - member.beatAt > member.everyMs - 500 || (this.busy && !member.toldBusy)) this.beat(member);
      if (up !== EMPTY) this.gather(member, up);
    };
    socket.onClose = () => this.members.delete(member) && this.gather(member, undefined);
    this.beat(member, this.announcement);
  }

  gather(member, up) {
    if (!this.upstream) return;
    if (!this.parcels) {
      const parcels = (this.parcels = []);
      this.later(up?.last === undefined ? 10 : 100, () => {
        if (this.parcels !== parcels) return;
        this.parcels = undefined;
        this.links.get(COLLECTOR)?.socket?.send({ batch: parcels, epoch: this.serving });
      });
    }
    this.parcels.push(member, up);
  }
}
