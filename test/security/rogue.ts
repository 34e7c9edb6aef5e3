// A node in the test's own hands. It has a real identity and the agent's own uplink, but says what the test wants.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { enrol } from "../../agent/enrol.ts";
import { openPorts } from "../../agent/ports.ts";
import { SteadyClock } from "../../agent/steady-clock.ts";
import { Dialer } from "../../agent/uplink/dial.ts";
import { Outbox } from "../../agent/uplink/outbox.ts";
import { Uplink } from "../../agent/uplink/uplink.ts";
import { parseToken } from "../../shared/wire/token.ts";
import { memoryLog } from "../support/core.ts";
import { until } from "../support/daemons.ts";
import { MemorySpool } from "../tree/simulation/agent.ts";

const OFFER = { services: [], checks: [], commands: [{ name: "greet", timeoutMs: 60_000 }], reboot: false };

export class Rogue {
  log = memoryLog();
  /** What the collector has sent it. */
  notes = [];
  commands = [];
  /** Every message of its links, as it went over them. */
  sent = [];
  received = [];
  /** Says whether a message goes out. */
  passes = () => true;

  static async join(fleet, name, about = {}) {
    const rogue = new Rogue();
    const address = `${fleet.network}.${fleet.daemons.push(rogue)}`;
    const usual = { name, domain: "lab", labels: {}, addresses: [address], machineBoot: name, mayAggregate: false };
    rogue.description = { ...usual, offer: OFFER, ...about };
    await rogue.#start(parseToken(fleet.token), join(fleet.folder, name), address);
    await until(`${name} is up`, async () => rogue.uplink.connected && (await fleet.node(name)).state === "up");
    return rogue;
  }

  async #start(credential, dataDir, address) {
    mkdirSync(dataDir);
    const { signal } = new AbortController();
    const shared = { address, log: this.log, describe: () => this.description };
    const identity = (this.identity = await enrol({ ...shared, dataDir, cards: [], given: {}, credential, signal }));
    this.ports = await openPorts(address, this.log, signal);
    const dialer = new Dialer(identity, address);
    this.uplink = new Uplink({
      ...shared,
      identity,
      unicast: this.ports.unicast,
      dialer: { dial: (...call) => this.#tapped(dialer, ...call) },
      outbox: new Outbox(new MemorySpool(), { frames: Infinity, bytes: Infinity }),
      clock: new SteadyClock(),
      health: () => [],
      execute: (command, _, reply) => this.commands.push({ ...command, reply }),
      noted: (topic, message) => this.notes.push({ topic, message }),
      mustJoinAgain() {},
    });
    this.ports.server.on("connection", (socket) => this.uplink.accept(socket));
    this.uplink.restart([]);
    this.timer = setInterval(() => {
      this.uplink.send([], false);
      this.uplink.tick(performance.now());
    }, 1000);
  }

  #tapped(dialer, party, hosts, port, { message, closed }) {
    const heard = (bytes) => this.received.push(bytes) && message(bytes);
    const link = (this.link = dialer.dial(party, hosts, port, { message: heard, closed }));
    return { ...link, send: (bytes) => this.passes(bytes) && this.sent.push(bytes) && link.send(bytes) };
  }

  claim(changes) {
    this.description = { ...this.description, ...changes };
    this.uplink.describeAgain();
  }

  async stop() {
    clearInterval(this.timer);
    await this.uplink?.close();
    this.ports?.unicast.close();
    this.ports?.server.close();
  }
}
