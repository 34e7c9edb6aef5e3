// One run of the collector: the real Tree, Inbox, Intake and Timeline. What it would keep in its database is in `fleet.disk`.
import { Inbox } from "../../../collector/ingest/inbox.ts";
import { Intake, STORE_PAUSE_MS } from "../../../collector/ingest/intake.ts";
import { Timeline } from "../../../collector/ingest/timeline.ts";
import { TICK_MS } from "../../../collector/tree/liveness.ts";
import { Tree } from "../../../collector/tree/tree.ts";
import { BEAT_MS, COLLECTOR } from "../../../shared/wire/protocol.ts";

/** In frames. */
const GREETING_COST = 20;
const payload = Buffer.alloc(2);
const newPath = (node, via, send) => ({ node, via, send, offer: undefined, session: undefined });

export class SimulatedCollector {
  sockets = new Set();
  sessions = new Map();
  links = new Set();
  inbox = new Inbox();
  /** How many frames it can deal with in a tick, and how many of those are left. */
  capacity = Infinity;
  left = Infinity;
  successions = new WeakMap();

  constructor(fleet) {
    const { world, disk } = fleet;
    const host = fleet.hosts[COLLECTOR];
    Object.assign(this, { fleet, world, disk, host, shiftMs: host.wallShiftMs });
    host.process = this;
    this.tree = new Tree({ records: [...disk.cells.values()], incidents: [...disk.incidents] });
    this.intake = new Intake((segments) => fleet.store(segments));
    for (const { id, domain, cell, barred, record } of fleet.nodes) {
      if (record.state === "up" || record.state === "suspect") record.state = "unknown";
      this.tree.enlist({ node: id, domain, cell, barred, state: record.state });
    }
    this.tick();
  }

  get wall() {
    return this.world.now + this.host.wallShiftMs;
  }

  tick = () => {
    this.left = Math.min(0, this.left) + this.capacity;
    this.work();
    const busy = this.inbox.isBusy(this.world.now);
    if (!busy) this.tree.tick(this.world.now);
    this.settle();
    if (!this.isStoring) this.store();
    if (this.shiftMs !== this.host.wallShiftMs)
      for (const session of Array.from(this.sessions.values())) this.reset(session.path);
    this.shiftMs = this.host.wallShiftMs;
    this.world.after(TICK_MS, () => this.host.run(this, this.tick));
  };

  store = () => {
    for (const { type, node, stored } of this.intake.tick(this.world.now, this.inbox.isBusy(this.world.now))) {
      this.order(node, type === "mayReplay" ? { mayReplay: true } : { stored });
    }
    this.isStoring = this.intake.hasMore;
    if (this.isStoring) this.world.after(STORE_PAUSE_MS, () => this.host.run(this, this.store));
  };

  accept(node, socket) {
    const own = newPath(node, COLLECTOR, (down) => socket.send(down));
    const link = { own, relayed: new Map(), beatAt: -Infinity, toldBusy: false, rank: this.world.random() };
    const beat = () => {
      const busy = this.inbox.isBusy(this.world.now);
      if (this.world.now - link.beatAt <= BEAT_MS - 500 && (link.toldBusy || !busy)) return;
      link.beatAt = this.world.now;
      link.toldBusy = busy;
      socket.send({ beat: { everyMs: BEAT_MS, upstream: true, busy } });
    };
    const arrived = (up) => {
      this.inbox.add({ link, up }, this.world.now);
      this.work();
    };
    this.links.add(link);
    socket.onMessage = (up) => {
      beat();
      arrived(up);
    };
    socket.onClose = () => arrived(undefined);
    beat();
  }

  work() {
    for (const { inbox } = this; inbox.first && this.left > 0; inbox.done()) {
      const { link, up } = inbox.first.item;
      const { own } = link;
      if (!up) {
        this.links.delete(link);
        if (own.session) this.tree.unlinked(own.node);
      }
      if (!up || (own.session && !inbox.keeps(link.rank, this.world.now))) {
        for (const path of link.relayed.values()) this.end(path);
        if (up) this.reset(own);
        else this.end(own);
      } else if (up.batch) this.unpack(link, up);
      else this.receive(own, up);
      this.settle();
    }
  }

  unpack({ own, relayed }, { batch, epoch }) {
    if (!own.session || !this.tree.mayRelay(own.node, epoch)) return;
    for (let index = 0; index < batch.length; index += 2) {
      const member = batch[index];
      let path = relayed.get(member);
      if (!path) relayed.set(member, (path = newPath(member.node, own.node, (down) => own.send({ member, down }))));
      if (batch[index + 1]) this.receive(path, batch[index + 1]);
      else this.end(path);
    }
  }

  receive(path, up) {
    const { node } = path;
    const now = this.inbox.first.arrivedAt;
    if (up.last !== undefined) this.left--;
    else if (up.hello) {
      if (!this.inbox.admits(this.world.now)) return;
      this.left -= GREETING_COST;
      const timeline = new Timeline(this.fleet.hosts[node].record, up.hello.boot, up.hello.time, now);
      path.offer = { id: up.session, path, timeline, madeAt: now, offsetMs: 0 };
      return path.send({ welcome: true, session: up.session });
    }
    if (up.session === undefined) return;
    const first = path.offer?.id === up.session && up.last !== undefined;
    if (first) this.begin(path);
    const { session } = path;
    if (!session) return path.send({ reset: true });
    if (session.id !== up.session) return;
    if (up.last === undefined) return this.report(session, up.report);
    if (!this.intake.follows(node, up)) return this.reset(path);
    const lagMs = session.timeline.observe(up, now);
    if (up.first === up.last) session.offsetMs = session.timeline.offsetMs(this.world.now, this.wall, () => {});
    payload.writeUInt16LE(up.last);
    this.intake.add(node, up, payload, session.offsetMs);
    this.fleet.received(up);
    this.tree.heard(node, path.via, up.epoch, first, lagMs);
    this.tree.sampled(node, () => this.fleet.hosts[node].load * this.world.between(0.8, 1.2));
    if (session.timeline.isDoubtful) this.reset(path);
  }

  begin(path) {
    const { offer, node } = path;
    path.offer = undefined;
    if (this.world.now - offer.madeAt > 10_000) return this.end(path);
    if (this.sessions.has(node)) this.end(this.sessions.get(node).path);
    this.sessions.set(node, (path.session = offer));
    if (this.fleet.everServed.has(node)) this.stopRelaying(node);
  }

  report({ path: { node }, timeline }, { wantsReplay, replay, finding, goodbye }) {
    if (wantsReplay) this.intake.wantsReplay(node, wantsReplay);
    if (finding) this.tree.probed(finding.node, finding.round, node, finding.answer);
    if (goodbye) this.tree.goodbye(node, goodbye);
    if (!replay || !this.intake.endTurn(node)) return;
    for (const segment of replay) {
      const { boot, times, walls } = this.fleet.runs[segment.boot - 1];
      const stamp = (sequence) => ({ boot, time: times[sequence], wall: walls[sequence] });
      this.intake.replayed({
        ...segment,
        node,
        offsetMs: timeline.offsetOf(stamp(segment.first), stamp(segment.last), this.wall),
      });
    }
  }

  end(path) {
    if (!path.session) return;
    path.session = undefined;
    this.sessions.delete(path.node);
    this.intake.sessionEnded(path.node);
  }

  reset(path) {
    path.send({ reset: true });
    this.end(path);
  }

  stopRelaying(node) {
    for (const { own, relayed } of this.links)
      if (own.node === node) for (const path of relayed.values()) this.end(path);
  }

  order(node, order) {
    const session = this.sessions.get(node);
    session?.path.send({ order, session: session.id });
    return session !== undefined;
  }

  succession(record) {
    const holders = () => record.terms.map((term) => ({ ...term, addresses: [] }));
    if (!this.successions.has(record)) this.successions.set(record, { ...record, holders: holders() });
    return this.successions.get(record);
  }

  settle() {
    const { world, fleet, host, tree } = this;
    for (const effect of tree.takeEffects()) {
      const { type, node } = effect;
      const far = fleet.hosts[node];
      if (type === "appoint") this.appoint(effect);
      else if (type === "remind") this.order(node, { succession: this.succession(effect.record) });
      else if (type === "ping" && !far.filtered) {
        world.datagram(host, far, (agent) => {
          world.datagram(far, host, (collector) => collector.tree.answered(node));
          if (effect.unheardMs > 0) agent.apply(agent.route.nudged(agent.now, effect.unheardMs));
        });
      } else if (type === "inquire") {
        const { round, witness } = effect;
        if (witness !== undefined && !this.order(witness, { inquiry: { node, round } }))
          tree.probed(node, round, witness, "unsure");
        world.probe(host, far, (answer) => {
          if (answer === "agent") tree.answered(node);
          tree.probed(node, round, COLLECTOR, answer);
          this.settle();
        });
      } else fleet.decided(effect);
    }
  }

  appoint({ record, audience, outgoing }) {
    const succession = this.succession(record);
    this.disk.cells.set(record.cell, record);
    for (const { node, epoch } of record.terms) this.fleet.entitled(this.fleet.hosts[node], epoch);
    for (const node of audience) {
      this.order(node, { succession });
      const far = this.fleet.hosts[node];
      if (outgoing === record.terms[0]?.node || !record.terms[0] || far.filtered) continue;
      this.world.datagram(this.host, far, (agent) =>
        agent.announced({ succession, epoch: record.terms[0].epoch }, "collector"),
      );
    }
    if (outgoing !== record.terms[0]?.node) this.stopRelaying(outgoing);
  }
}
