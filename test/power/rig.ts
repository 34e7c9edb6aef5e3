import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { EventEmitter, once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { startActions } from "../../collector/actions/start.ts";
import { collectorConfigSchema } from "../../collector/config.ts";
import { Roster } from "../../collector/fleet/roster.ts";
import { startPower } from "../../collector/power/start.ts";
import { POWER_SERIES } from "../../shared/facts/power.ts";
import { openCore, scratch } from "../support/core.ts";
import { served } from "../support/routes.ts";
import { blobOf, newKey, SshServer } from "./ssh-server.ts";

const SSH_PORT = 2222;
const CLIENT_KEY = newKey();
const NO_OFFER = { services: [], checks: [], commands: [], reboot: false };
const layout = { probe: "power", periodMs: 10_000, series: POWER_SERIES.map((name) => ({ name })) };

/** Listens where magic packets to a loopback subnet arrive, and gives their MACs and senders. */
export async function hearPackets(address, heard = () => {}) {
  const packets = [];
  const socket = createSocket("udp4").on("message", (bytes, from) => {
    const mac = /^f{12}(\w{12})\1{15}$/.exec(bytes.toString("hex"))?.[1].match(/../g).join(":");
    packets.push({ mac, from: from.address });
    heard(mac);
  });
  await once(socket.bind(0, address), "listening");
  onTestFinished(() => void socket.close());
  return { packets, port: socket.address().port };
}

/**
 * The real gate, roster and power code, with real SSH and UDP on loopback. Agents and the tree are stand-ins: an
 * agent's notes collect in `notes`, and it answers a look with its `sees`.
 */
export class Rig {
  folder = scratch();
  network = `127.${randomInt(1, 255)}.${randomInt(0, 255)}`;
  agents = new Map();
  notes = [];
  bars = new Map();

  static async start(config = () => ({})) {
    const rig = new Rig();
    rig.wol = await hearPackets(`${rig.network}.255`, (mac) => rig.onPacket?.(mac));
    writeFileSync(join(rig.folder, "key"), CLIENT_KEY.private);
    writeFileSync(join(rig.folder, "known_hosts"), "");
    const { power, ...rest } = config(rig);
    const ssh = { key: { file: "key" }, knownHosts: "known_hosts", port: SSH_PORT, timeout: "20s", ...power?.ssh };
    const quick = { wolPort: rig.wol.port, stagger: "0s", repeatEvery: "100ms", lookEvery: "100ms" };
    rig.config = collectorConfigSchema(rig.folder).parse({ ...rest, power: { ...quick, ...power, ssh } });
    rig.#open();
    onTestFinished(() => rig.#close());
    return rig;
  }

  #open() {
    const core = (this.core = openCore(join(this.folder, "db")));
    const roster = (this.roster = new Roster(core, this.config));
    const tree = {
      govern: (id, state, reason) => roster.setState(roster.get(id), state ?? "up", reason),
      bar: (id, reason) => this.bars.set(core.fleet.get(id).name, reason),
    };
    this.channel = Object.assign(new EventEmitter(), { tell: (...note) => this.#toAgent(...note) });
    const commands = Object.assign(new EventEmitter(), { send: () => true });
    const actions = (this.actions = startActions(core, { config: this.config.gate, timeZone: "UTC", commands }));
    const address = `${this.network}.1`;
    this.power = startPower(core, { config: this.config, roster, tree, notes: this.channel, address, actions });
    this.app = served(actions.routes, "ana");
  }

  #close() {
    this.power.close();
    this.actions.close();
    this.core.database.close();
  }

  restart() {
    this.#close();
    this.#open();
  }

  #toAgent(id, topic, order) {
    const { name, state } = this.core.fleet.get(id);
    const agent = this.agents.get(name);
    if (!agent || state !== "up") return false;
    this.notes.push({ to: name, ...order });
    const answer = { report: agent.report, look: agent.sees, wake: {} }[order.type];
    const { channel } = this;
    if (answer) setImmediate(() => channel.emit("note", id, topic, { type: order.type, id: order.id, ...answer }));
    return true;
  }

  /** Joins an agent and has it report. A number is an address on the rig's own network. */
  async join(name, place, { wakeOnLan = "on", subnet = `${this.network}.0/24`, domain = "lab" } = {}) {
    const address = typeof place === "number" ? `${this.network}.${place}` : place;
    const mac = `02:00:00:00:00:${(this.agents.size + 1).toString(16).padStart(2, "0")}`;
    const sshd = typeof place === "number" ? await new SshServer(address, SSH_PORT).start() : undefined;
    const cards = [{ device: "eth0", address, subnet, macs: [mac], wakeOnLan }];
    const agent = { mac, sshd, report: { cards, hostKeys: sshd?.hostKeys.map(blobOf) ?? [] } };
    agent.sees = { sight: "unsure" };
    this.agents.set(name, agent);
    const boot = { machineBoot: `boot-${name}`, mayAggregate: true };
    const description = { name, domain, labels: {}, addresses: [address], offer: NO_OFFER, ...boot };
    const { id } = this.roster.admit({ publicKey: name, attempt: name, description }, () => {});
    this.setState(name, "up");
    this.channel.emit("note", id, "power", { type: "report", id: 0, ...agent.report });
    return agent;
  }

  /** An SSH server for a node that only the config knows. */
  async bareHost(number) {
    const sshd = await new SshServer(`${this.network}.${number}`, SSH_PORT).start();
    this.trust(sshd);
    return sshd;
  }

  trust({ address, hostKeys }) {
    appendFileSync(join(this.folder, "known_hosts"), `[${address}]:${SSH_PORT} ${hostKeys[0].public}\n`);
  }

  node(name) {
    return this.core.fleet.named(name);
  }

  setState(name, state) {
    this.roster.setState(this.roster.get(this.node(name).id), state, "");
  }

  /** The agent's latest word on users and inhibitors, which is too old to be taken for a heartbeat. */
  report(name, users, inhibitors) {
    const sample = {
      layout,
      values: Float64Array.of(users, inhibitors, NaN),
      deltas: new Float64Array(3),
      elapsedMs: 0,
    };
    this.core.fleet.receive(this.node(name), [sample], Date.now(), performance.now() - 5000);
  }

  fire(name, step, state = "firing") {
    const about = { key: `hot ${name}`, rule: "hot", node: this.node(name).id, instance: {}, level: "act" };
    const plan = { steps: [step], escalation: [] };
    this.core.alerts.put({ ...about, state, since: 1, firedAt: 1, message: "hot", evidence: [], plan });
  }

  async call(path, body) {
    return (await this.app.request(path, { method: "POST", body: JSON.stringify(body) })).json();
  }

  ask(nodes, type, { force, ...rest } = {}) {
    return this.call("/actions", { nodes, action: { type, ...rest }, force });
  }

  log(name) {
    return this.actions.recent(1000, { nodes: [name] });
  }

  last(name) {
    return this.log(name).at(-1);
  }

  alarms() {
    return [...this.core.alerts.all()].filter(({ level }) => level !== "act").map(({ rule }) => rule);
  }
}
