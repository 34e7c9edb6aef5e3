// Virtual time, and a network of hosts that can be cut, lossy, stalled or dead. Host 0 is the collector's.
const STEP_MS = 10;
const RETRANSMIT_MS = 210;

export function seededRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export class Host {
  powered = true;
  /** The running agent or collector, if any. */
  process = undefined;
  /** What a stalled process has not got round to. */
  held = undefined;
  wallShiftMs = 0;
  sleptMs = 0;
  /** It drops pings and probes, as behind a strict firewall. */
  filtered = false;
  doomed = false;

  constructor(id) {
    this.id = id;
  }

  /** Runs work in a process, unless that has died meanwhile. */
  run(process, work) {
    if (this.process !== process) return;
    if (this.held) this.held.push(() => this.run(process, work));
    else work();
  }

  thaw() {
    const held = this.held ?? [];
    this.held = undefined;
    for (const work of held) work();
  }
}

export class World {
  now = 0;
  loss = 0;
  multicast = true;
  /** Each says whether packets from one host to another are dropped. */
  cuts = new Set();
  #steps = new Map();

  constructor(seed) {
    this.random = seededRandom(seed);
  }

  pick(items) {
    return items[Math.floor(this.random() * items.length)];
  }

  between(low, high) {
    return low + this.random() * (high - low);
  }

  after(ms, work) {
    const step = this.now / STEP_MS + Math.max(1, Math.ceil(ms / STEP_MS));
    if (!this.#steps.get(step)?.push(work)) this.#steps.set(step, [work]);
  }

  runUntil(time) {
    while (this.now < time) {
      this.now += STEP_MS;
      const due = this.#steps.get(this.now / STEP_MS);
      this.#steps.delete(this.now / STEP_MS);
      if (due) for (const work of due) work();
    }
  }

  passes(from, to) {
    if (!from.powered || !to.powered) return false;
    if (this.cuts.size > 0) for (const cut of this.cuts) if (cut(from.id, to.id)) return false;
    return true;
  }

  arrives(from, to) {
    return this.passes(from, to) && (this.loss === 0 || this.random() >= this.loss);
  }

  datagram(from, to, receive) {
    const { process } = to;
    if (process && this.arrives(from, to)) this.after(STEP_MS, () => to.run(process, () => receive(process)));
  }

  /** As `Reach` does it: four pings and four knocks, of which any one answer is enough. */
  probe(from, to, done) {
    const asker = from.process;
    let best = "none";
    const finish = (answer) => from.run(asker, () => done(answer));
    const attempt = (number) => {
      const roundTrip = () => !to.filtered && this.arrives(from, to) && this.arrives(to, from);
      if (number === 4) return finish(best);
      if (to.process && !to.held && roundTrip()) return this.after(20, () => finish("agent"));
      if (roundTrip()) best = "host";
      if (best === "host" && !to.process) return this.after(110, () => finish(best));
      this.after(250, () => from.run(asker, () => attempt(number + 1)));
    };
    attempt(0);
  }
}

/** One end of a TCP connection. Messages keep their order, and wait out a cut or a lost packet. */
export class Socket {
  open = true;
  peer = undefined;
  onMessage = () => {};
  onClose = () => {};
  #queue = [];
  #pumping = false;

  constructor(world, host) {
    [this.world, this.host, this.process] = [world, host, host.process];
    host.process.sockets.add(this);
  }

  static pair(world, a, b) {
    const ends = [new Socket(world, a), new Socket(world, b)];
    [ends[0].peer, ends[1].peer] = [ends[1], ends[0]];
    return ends;
  }

  send(message) {
    if (!this.open) return;
    this.#queue.push(message);
    if (!this.#pumping) this.world.after(STEP_MS, this.#pump);
    this.#pumping = true;
  }

  close() {
    this.send(undefined);
    this.open = false;
    this.process.sockets.delete(this);
  }

  /** The machine lost power, so not even a close goes out. */
  vanish() {
    this.open = false;
    this.#queue = [];
  }

  #pump = () => {
    const { world, peer } = this;
    if (this.#queue.length > 0 && !world.arrives(this.host, peer.host)) {
      return world.after(world.passes(this.host, peer.host) ? RETRANSMIT_MS : 1000, this.#pump);
    }
    const messages = this.#queue;
    this.#queue = [];
    this.#pumping = false;
    if (peer.open && !peer.host.held) for (const message of messages) peer.#take(message);
    else if (peer.open) peer.host.run(peer.process, () => messages.forEach(peer.#take));
    else if (world.passes(peer.host, this.host)) this.host.run(this.process, () => this.#take(undefined));
  };

  #take = (message) => {
    if (!this.open) return;
    if (message !== undefined) return this.onMessage(message);
    this.close();
    this.onClose();
  };
}
