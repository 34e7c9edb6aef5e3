import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { enrol } from "../../agent/enrol.ts";
import type { Identity } from "../../agent/identity.ts";
import { openPorts } from "../../agent/ports.ts";
import { SteadyClock } from "../../agent/steady-clock.ts";
import { DiskSpool } from "../../agent/uplink/disk-spool.ts";
import { Outbox } from "../../agent/uplink/outbox.ts";
import { Uplink } from "../../agent/uplink/uplink.ts";
import type { Log } from "../../shared/log.ts";
import type { Sample } from "../../shared/series.ts";
import type { Description } from "../../shared/wire/description.ts";
import { HEARTBEAT_MS } from "../../shared/wire/protocol.ts";
import { readSegment } from "../../shared/wire/segment.ts";
import { parseToken } from "../../shared/wire/token.ts";
import { generatedSegment } from "../history/generated.ts";

const JOINING_AT_ONCE = 8;
const HEALTH = [];
const log: Log = { info() {}, warn() {}, error: console.error };
/** Nothing here is ever called off. */
const never = (): AbortSignal => new AbortController().signal;

export interface GeneratedNode {
  identity: Identity;
  description: Description;
  dataDir: string;
}

export interface Generation {
  token: string;
  /** Holds each node's data folder. */
  folder: string;
  count: number;
  domainOf: (index: number) => string;
  mayAggregate: boolean;
}

/** Joins nodes to a collector by its token. Each has a loopback address of its own, so use a closed network. */
export async function enrolGenerated({ token, folder, count, domainOf, mayAggregate }: Generation) {
  const nodes: GeneratedNode[] = [];
  const indexes = Array<undefined>(count).keys();
  const enrolEach = async (): Promise<void> => {
    for (const index of indexes) {
      const address = `127.0.${1 + Math.floor(index / 250)}.${1 + (index % 250)}`;
      const description: Description = {
        name: `generated${index}`,
        domain: domainOf(index),
        labels: {},
        addresses: [address],
        machineBoot: "",
        mayAggregate,
        offer: { services: [], checks: [], commands: [], reboot: false },
      };
      const dataDir = join(folder, description.name);
      mkdirSync(dataDir);
      const joining = { dataDir, address, cards: [], given: {}, credential: parseToken(token), log, signal: never() };
      nodes[index] = { identity: await enrol({ ...joining, describe: () => description }), description, dataDir };
    }
  };
  await Promise.all(Array.from({ length: JOINING_AT_ONCE }, enrolEach));
  return nodes;
}

/** A busy machine's 50 series, different for each node, so that a batch compresses no better than a real one. */
function* readings(seed: number): Generator<Sample[], never> {
  const segment = generatedSegment(seed);
  for (;;) for (const { samples } of readSegment(segment)) yield samples;
}

async function runNode({ identity, description, dataDir }: GeneratedNode, source: Iterator<Sample[], never>) {
  const [address] = description.addresses;
  const { server, unicast } = await openPorts(address, log, never());
  const uplink = new Uplink({
    identity,
    address,
    unicast,
    log,
    outbox: new Outbox(new DiskSpool(join(dataDir, "spool"), log), { frames: Infinity, bytes: Infinity }),
    clock: new SteadyClock(),
    describe: () => description,
    health: () => HEALTH,
    execute: ({ key }, _, reply) => reply({ key, status: "refused", reason: "the node is generated", output: "" }),
    noted() {},
    foundToBeCopy: () => log.error(`${description.name} was taken for a copy`),
  });
  server.on("connection", (socket) => uplink.accept(socket));
  const tick = (): void => {
    uplink.send(source.next().value, false);
    uplink.tick(performance.now());
  };
  // Real machines tick at unrelated moments, which gives an aggregator the most wake-ups.
  let timer = setTimeout(() => {
    // With no networks to join, it leaves out multicast, which would reach every node in this one process.
    uplink.restart([]);
    timer = setInterval(tick, HEARTBEAT_MS);
  }, HEARTBEAT_MS * Math.random());
  return async (): Promise<void> => {
    clearTimeout(timer);
    await uplink.close();
    server.close();
    unicast.close();
  };
}

/**
 * Runs the nodes in this process, and returns the function that stops them. Only the readings are made up: each node
 * has the agent's own uplink and spool, so it answers pings, replays, and serves if it is elected.
 */
export async function runGenerated(nodes: readonly GeneratedNode[]): Promise<() => Promise<void>> {
  const sources = nodes.map(({ identity }) => readings(identity.node));
  // The first reading of each is slow to make, and must not hold up a heartbeat.
  for (const source of sources) source.next();
  const stops = await Promise.all(nodes.map((node, index) => runNode(node, sources[index]!)));
  return async () => {
    await Promise.all(stops.map((stop) => stop()));
  };
}
