import type { MemberChannel } from "../../agent/aggregator.ts";
import type { Identity } from "../../agent/identity.ts";
import { SteadyClock } from "../../agent/steady-clock.ts";
import { Dialer, type Link, type LinkListener } from "../../agent/uplink/dial.ts";
import { Outbox } from "../../agent/uplink/outbox.ts";
import { Uplink } from "../../agent/uplink/uplink.ts";
import type { Log } from "../../shared/log.ts";
import type { ChannelListener } from "../../shared/net/channel.ts";
import { Unicast } from "../../shared/net/unicast.ts";
import type { NodeId, ProbeHealth } from "../../shared/node.ts";
import { Datagrams } from "../../shared/wire/datagram.ts";
import type { Description } from "../../shared/wire/description.ts";
import { AGENT_PORT, HEARTBEAT_MS } from "../../shared/wire/protocol.ts";
import { tickShift } from "../../shared/wire/rhythm.ts";
import { fingerprintOf } from "../../shared/wire/token.ts";
import { MemorySpool } from "../tree/simulation/agent.ts";
import { GeneratedMachine } from "./generated-machine.ts";

const HEALTH: ProbeHealth[] = [];

export interface GeneratedNode {
  identity: Identity;
  description: Description;
}

/** The nodes that are running in this process, by their CA's certificate and their id. */
const here = new Map<string, Map<NodeId, RunningNode>>();

/** Stands in for TLS between a member and an aggregator in one process, which would cost more than all the rest. */
function linkInMemory(from: NodeId, to: Uplink, listener: LinkListener): Link & { isOpen(): boolean } {
  let far: ChannelListener | undefined;
  let [open, wanted] = [true, true];
  const end = (reason?: string): void => {
    wanted &&= reason !== undefined;
    if (!open) return;
    open = false;
    setImmediate(() => far?.closed());
    if (reason) setImmediate(() => wanted && listener.closed(reason));
  };
  const channel: MemberChannel = {
    unsentBytes: 0,
    listen: (given) => void (far = given),
    send: (bytes) => queueMicrotask(() => open && listener.message(bytes as Buffer)),
    finish: () => queueMicrotask(() => end("the connection closed")),
    terminate: () => end("the connection closed"),
  };
  setImmediate(() => {
    const { aggregator } = to.role;
    if (!aggregator) end("it is no aggregator");
    else if (open) aggregator.register(from, channel);
  });
  return {
    send: (bytes) => open && far?.message(bytes as Buffer),
    unsentBytes: 0,
    isOpen: () => open,
    close: () => end(),
    finish: async () => end(),
  };
}

/**
 * Only its readings are made up. It has the agent's own uplink, so it answers pings, spools, replays, and serves if it
 * is elected. All that reaches the collector comes over TLS with the node's certificate, and carries its MAC.
 */
export class RunningNode {
  readonly domain: string;
  /** How many times it has read its machine. */
  readings = 0;
  readonly uplink: Uplink;
  readonly outbox = new Outbox(new MemorySpool(), { frames: Infinity, bytes: Infinity });
  readonly machine: GeneratedMachine;
  readonly #identity: Identity;
  readonly #unicast: Unicast;
  #inMemory: ReturnType<typeof linkInMemory> | undefined;
  #timer: NodeJS.Timeout | undefined;

  static async open(node: GeneratedNode, log: Log): Promise<RunningNode> {
    return new RunningNode(node, await Unicast.open(node.description.addresses[0], AGENT_PORT), log);
  }

  private constructor({ identity, description }: GeneratedNode, unicast: Unicast, log: Log) {
    const [address] = description.addresses;
    const neighbours = here.get(identity.ca) ?? new Map<NodeId, RunningNode>();
    let dialer: Dialer | undefined;
    this.domain = description.domain;
    this.machine = new GeneratedMachine(identity.node);
    this.#identity = identity;
    this.#unicast = unicast;
    this.uplink = new Uplink({
      identity,
      address,
      unicast,
      log,
      outbox: this.outbox,
      clock: new SteadyClock(),
      dialer: {
        dial: (party, hosts, port, listener) => {
          const neighbour = neighbours.get(party);
          if (neighbour) return (this.#inMemory = linkInMemory(identity.node, neighbour.uplink, listener));
          return (dialer ??= new Dialer(identity, address)).dial(party, hosts, port, listener);
        },
      },
      describe: () => description,
      health: () => HEALTH,
      execute: ({ key }, _, reply) => reply({ key, status: "refused", reason: "the node is generated", output: "" }),
      noted() {},
      mustJoinAgain: () => log.error(`${description.name} was taken for a copy`),
    });
    here.set(identity.ca, neighbours.set(identity.node, this));
  }

  /** It is an aggregator, or linked to one in this process. */
  get isInTree(): boolean {
    return this.uplink.role.aggregator !== undefined || this.#inMemory?.isOpen() === true;
  }

  start(): void {
    let due = Date.now() + HEARTBEAT_MS * Math.random();
    const wait = (): void => {
      do due += HEARTBEAT_MS;
      while (due < Date.now());
      due += tickShift(due, HEARTBEAT_MS);
      this.#timer = setTimeout(tick, Math.ceil(due - Date.now()));
    };
    const tick = (): void => {
      wait();
      this.readings++;
      this.uplink.send(this.machine.step(), false);
      this.uplink.tick(performance.now());
    };
    // Real machines start at unrelated moments, and then fall into the rhythm.
    this.#timer = setTimeout(() => {
      // With no networks to join, it leaves out multicast, which would reach every node in this one process.
      this.uplink.restart([]);
      this.#hearAggregator();
      wait();
    }, due - Date.now());
  }

  async stop(): Promise<void> {
    clearTimeout(this.#timer);
    here.get(this.#identity.ca)!.delete(this.#identity.node);
    await this.uplink.close();
    this.#unicast.close();
  }

  /** Stands in for the answer that a multicast would get. */
  #hearAggregator(): void {
    for (const { domain, uplink } of here.get(this.#identity.ca)!.values()) {
      const announcement = uplink.role.aggregator?.office.announcement;
      if (!announcement || domain !== this.domain) continue;
      const datagram = new Datagrams(fingerprintOf(this.#identity.ca)).encode({ domain, announcement });
      this.#unicast.emit("datagram", Buffer.from(datagram), "127.0.0.1", AGENT_PORT);
    }
  }
}
