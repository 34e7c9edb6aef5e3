// A simulated fleet, and the promises that are checked while it runs and once it has settled.
import { ByteReader } from "../../../shared/wire/bytes.ts";
import { COLLECTOR } from "../../../shared/wire/protocol.ts";
import { MemorySpool, SimulatedAgent } from "./agent.ts";
import { SimulatedCollector } from "./collector.ts";
import { Host, World } from "./world.ts";

const CELL_SIZE = 501;
/** A verdict may rest on probes that are this old, and a replaced aggregator on trouble that is. */
const DOWN_EVIDENCE_MS = 4000;
const ELECTION_EVIDENCE_MS = 4000;
const CLOCK_TOLERANCE_MS = 1500;

export class SimulatedFleet {
  hosts = [new Host(COLLECTOR)];
  runs = [];
  disk = { cells: new Map(), incidents: new Set(), chunks: new Map(), full: false };
  /** Broken promises. */
  faults = [];
  /** What happened, for reading a failed run and for scenarios to assert on. */
  story = [];
  events = [];
  everServed = new Set();
  collectorShifts = [0];
  #servers = new Map();
  #storeFailedAt = -Infinity;

  constructor(seed, domainSizes) {
    this.world = new World(seed);
    this.domains = domainSizes.map((size, number) =>
      Array.from({ length: size }, (_, index) => {
        const host = Object.assign(new Host(this.hosts.length), {
          domain: `d${number}`,
          cell: `d${number}#${Math.floor(index / CELL_SIZE)}`,
          load: this.world.between(0.05, 2),
          spool: new MemorySpool(),
          record: { state: "unknown", runs: [] },
          unreachableAt: -Infinity,
          impairedAt: -Infinity,
        });
        return (this.hosts[host.id] = host);
      }),
    );
    this.nodes = this.hosts.slice(1);
  }

  start() {
    for (const host of this.hosts) this.launch(host);
    this.#noteImpairments();
    return this;
  }

  tell(text) {
    this.story.push(`${(this.world.now / 1000).toFixed(2)} ${text}`);
  }

  launch(host) {
    if (host.process || !host.powered) return;
    host.process = host.id === COLLECTOR ? new SimulatedCollector(this) : new SimulatedAgent(this, host);
  }

  /** Ends a process: by `kill -9`, by a power cut, or cleanly with a goodbye. */
  kill(host, how = "crash") {
    const { process } = host;
    if (how === "power") host.powered = false;
    if (!process) return;
    if (host.id === COLLECTOR) this.#forgetUnstored(process.intake);
    else if (how === "stop" && !host.held) {
      process.report({ goodbye: "stop" });
      process.outbox.sessionEnded();
    } else process.spooledAtDeath = host.spool.recover().filter(({ boot }) => boot === process.boot);
    for (const socket of Array.from(process.sockets)) socket[how === "power" ? "vanish" : "close"]();
    Object.assign(host, { process: undefined, held: undefined });
  }

  aggregatorOf(cell) {
    return this.hosts[this.disk.cells.get(cell)?.terms[0]?.node];
  }

  multicast(from, receive) {
    if (!this.world.multicast) return;
    for (const host of this.domains[Number(from.domain.slice(1))])
      if (host !== from) this.world.datagram(from, host, receive);
  }

  solicit(from) {
    for (const id of this.everServed) {
      const host = this.hosts[id];
      if (host.domain !== from.domain || !this.world.multicast) continue;
      this.world.datagram(from, host, ({ serving, announcement }) => {
        if (serving) this.world.datagram(host, from, (agent) => agent.announced(announcement, "multicast"));
      });
    }
  }

  /** A node serves in an epoch, or is told that it may. */
  entitled({ id, domain }, epoch) {
    const other = this.#servers.get(`${domain} ${epoch}`) ?? id;
    if (other !== id) this.faults.push(`nodes ${other} and ${id} both hold epoch ${epoch} of ${domain}`);
    this.#servers.set(`${domain} ${epoch}`, id);
  }

  served(host, epoch) {
    const { id } = host;
    this.entitled(host, epoch);
    this.everServed.add(id);
    this.events.push({ type: "served", time: this.world.now, node: id, epoch });
  }

  decided(effect) {
    const { now } = this.world;
    const host = this.hosts[effect.node];
    this.events.push({ time: now, ...effect });
    if (effect.type === "lostSight") this.disk.incidents.add(effect.scope);
    if (effect.type === "regainedSight") this.disk.incidents.delete(effect.scope);
    if (effect.type === "state") host.record.state = effect.state;
    else if (effect.type !== "ping")
      this.tell(
        `${effect.type} ${effect.scope ?? `${effect.record.cell} ${effect.record.terms[0]?.node}: ${effect.cause}`}`,
      );
    if (effect.state === "down" && now - host.unreachableAt > DOWN_EVIDENCE_MS && this.#reachable(host)) {
      this.faults.push(`${now}: node ${host.id} was called down, though it could be reached`);
    }
    const outgoing = effect.candidates?.find(({ leftOut }) => leftOut === "it is the outgoing aggregator");
    const deposed = this.hosts[outgoing?.node];
    if (
      deposed &&
      /stopped answering/.test(effect.cause) &&
      now - deposed.impairedAt > ELECTION_EVIDENCE_MS &&
      !this.#impaired(deposed)
    ) {
      this.faults.push(`${now}: node ${deposed.id} was replaced, though it was healthy`);
    }
  }

  received({ boot, last }) {
    this.runs[boot - 1].arrived[last] = true;
  }

  /** Keeps the longest copy of each segment, with the times of the first, as the history store does. */
  store(segments) {
    if (this.disk.full) {
      this.#storeFailedAt = this.world.now;
      for (const segment of segments) this.#forget(segment);
      return false;
    }
    for (const segment of segments) {
      const key = segment.boot * 65_536 + segment.first;
      const kept = this.disk.chunks.get(key);
      if (!kept || kept.last < segment.last)
        this.disk.chunks.set(key, {
          ...segment,
          bytes: Buffer.from(segment.bytes),
          offsetMs: (kept ?? segment).offsetMs,
        });
    }
    return true;
  }

  /** What is still amiss in a fleet whose faults have all ended. */
  unsettled() {
    if (this.world.now - this.#storeFailedAt < 12_000) return "agents may still be waiting for acknowledgements";
    if (this.disk.incidents.size > 0) return `incidents are open: ${[...this.disk.incidents].join()}`;
    for (const host of this.nodes) {
      const { process: agent, record, id } = host;
      const expected = agent ? "up" : host.powered ? "silent" : "down";
      if (record.state !== expected) return `node ${id} is ${record.state}, not ${expected}`;
      if (!agent) continue;
      if (host.spool.segments.size > 0) return `node ${id} still has a backlog`;
      const aggregator = this.aggregatorOf(host.cell);
      if (!aggregator?.process) return `${host.cell} has no live aggregator`;
      if (agent.serving > 0 !== (aggregator === host)) return `node ${id} serves in epoch ${agent.serving}`;
      if (agent.route.epoch !== aggregator.process.serving) return `node ${id} follows epoch ${agent.route.epoch}`;
    }
    return undefined;
  }

  /** Checks that every frame made before `time` is stored once, at its true time. Gives how many there were. */
  audit(time) {
    const copies = this.runs.map(({ times }) => new Uint8Array(times.length));
    for (const { boot, first, bytes, offsetMs } of this.disk.chunks.values()) {
      for (const reader = new ByteReader(bytes); !reader.done;) {
        const [low, high] = reader.delimited();
        copies[boot - 1][low + 256 * high]++;
      }
      const { host, times, madeAt } = this.runs[boot - 1];
      const errorMs = times[first] + offsetMs - madeAt[first];
      const placed = this.collectorShifts.some((shiftMs) => Math.abs(errorMs - shiftMs) < CLOCK_TOLERANCE_MS);
      const met = host.record.runs.some((run) => run.boot === boot);
      if (met && !placed) this.faults.push(`frame ${first} of node ${host.id} is stored ${errorMs} ms off`);
    }
    let frames = 0;
    for (const { host, boot, madeAt, spooledAtDeath, arrived } of this.runs) {
      for (let sequence = 1; madeAt[sequence] < time; sequence++, frames++) {
        const count = copies[boot - 1][sequence];
        if (count === 1) continue;
        // A frame that only a killed agent's memory held is gone, and so is the spool of a node that stays dead.
        const spooled = spooledAtDeath?.some(({ first, last }) => first <= sequence && sequence <= last) ?? true;
        const recoverable = arrived[sequence] || (spooled && host.process);
        if (count > 1 || recoverable) this.faults.push(`frame ${sequence} of node ${host.id} is stored ${count} times`);
      }
    }
    return frames;
  }

  #reachable(host) {
    return this.world.passes(this.hosts[COLLECTOR], host) && this.world.passes(host, this.hosts[COLLECTOR]);
  }

  #impaired(host) {
    return !host.process || host.held !== undefined || !this.#reachable(host);
  }

  #noteImpairments = () => {
    for (const host of this.nodes) {
      if (!this.#impaired(host)) continue;
      host.impairedAt = this.world.now;
      if (!this.#reachable(host)) host.unreachableAt = this.world.now;
    }
    this.world.after(500, this.#noteImpairments);
  };

  #forget({ boot, first, last }) {
    this.runs[boot - 1].arrived.fill(false, first, last + 1);
  }

  #forgetUnstored(intake) {
    for (const { id } of this.nodes) for (const segment of intake.unstored(id)) this.#forget(segment);
  }
}
