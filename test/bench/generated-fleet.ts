import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { enrol } from "../../agent/enrol.ts";
import type { Log } from "../../shared/log.ts";
import type { Description } from "../../shared/wire/description.ts";
import { parseToken } from "../../shared/wire/token.ts";
import { RunningNode, type GeneratedNode } from "./generated-node.ts";

const log: Log = { info() {}, warn() {}, error: console.error };
/** Nothing here is ever called off. */
const never = (): AbortSignal => new AbortController().signal;

export interface Generation {
  token: string;
  /** Holds each node's data folder. */
  folder: string;
  count: number;
  domainOf: (index: number) => string;
  mayAggregate: boolean;
  /** The number of the first node, for adding to a fleet. */
  first?: number;
  atOnce?: number;
  joined?: (node: GeneratedNode) => Promise<void>;
}

export const addressOf = (index: number): string => `127.0.${1 + Math.floor(index / 250)}.${1 + (index % 250)}`;

/** Joins nodes to a collector by its token. Each has a loopback address of its own, so use a closed network. */
export async function enrolGenerated(generation: Generation): Promise<GeneratedNode[]> {
  const { token, folder, count, domainOf, mayAggregate, first = 0, atOnce = 4 } = generation;
  const nodes: GeneratedNode[] = [];
  const indexes = Array<undefined>(count).keys();
  const enrolEach = async (): Promise<void> => {
    for (const place of indexes) {
      const index = first + place;
      const address = addressOf(index);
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
      nodes[place] = { identity: await enrol({ ...joining, describe: () => description }), description };
      await generation.joined?.(nodes[place]);
    }
  };
  const underway: Promise<void>[] = [];
  while (underway.length < atOnce) {
    underway.push(enrolEach());
    // Otherwise the first would run out of time to connect while the keys of the last are made.
    if (underway.length % 20 === 0) await yieldToOthers();
  }
  await Promise.all(underway);
  return nodes;
}

export interface GeneratedFleet {
  nodes: readonly RunningNode[];
  stop(): Promise<unknown>;
}

/** Runs the nodes in this process. */
export async function runGenerated(nodes: readonly GeneratedNode[]): Promise<GeneratedFleet> {
  const running = await Promise.all(nodes.map((node) => RunningNode.open(node, log)));
  for (const node of running) node.start();
  return { nodes: running, stop: () => Promise.all(running.map((node) => node.stop())) };
}
