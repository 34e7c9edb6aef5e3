import { instancesOf, probeFacts } from "../../../shared/facts/catalogue.ts";
import { freshForMs, type Sample } from "../../../shared/series.ts";
import type { Fleet, FleetNode } from "../../fleet/fleet.ts";
import { isFresh } from "../../fleet/latest.ts";
import { nodeDetailJson } from "../../fleet/node-json.ts";
import type { Feed } from "./feed.ts";
import type { LiveMessage, Readings, Wish } from "./protocol.ts";

export type SampleListener = (samples: readonly Sample[], time: number) => void;

/** Who wants each sample of a node, by the node's name. */
export type Followers = Map<string, Set<SampleListener>>;

/** One node's details when they change, and each of its samples as it arrives. */
export function nodeFeed(
  { name, facts }: Wish<"node">,
  fleet: Fleet,
  followers: Followers,
  send: (message: LiveMessage) => void,
): Feed {
  const wanted = facts.map((fact) => probeFacts.get(fact)!);
  const sendSample = (sample: Sample, time: number): void => {
    const ofProbe = wanted.filter((fact) => fact.probe === sample.layout.probe);
    if (ofProbe.length === 0) return;
    const readings: Readings["facts"] = {};
    for (const fact of ofProbe) {
      readings[fact.name] = instancesOf(fact, sample.layout).map((instance) => ({
        params: instance.params,
        value: instance.read(sample) ?? null,
      }));
    }
    const { periodMs } = sample.layout;
    send({ topic: "readings", node: name, time, periodMs, freshForMs: freshForMs(sample.layout), facts: readings });
  };
  const sendFreshSamples = (node: FleetNode): void => {
    const now = performance.now();
    for (const latest of node.latest.values()) {
      if (isFresh(latest, now)) sendSample(latest.sample, Math.round(Date.now() - now + latest.arrivedAt));
    }
  };
  const listener: SampleListener = (samples, time) => samples.forEach((sample) => sendSample(sample, time));
  const listeners = followers.get(name) ?? new Set();
  followers.set(name, listeners.add(listener));

  let shown: string | undefined;
  return {
    update({ tick, nodes }) {
      if (!tick && !nodes) return;
      const node = fleet.named(name);
      const detail = node ? nodeDetailJson(node) : null;
      const text = JSON.stringify(detail);
      if (text !== shown) send({ topic: "node", name, node: detail });
      if (node && shown === undefined) sendFreshSamples(node);
      shown = text;
    },
    stop() {
      listeners.delete(listener);
      if (listeners.size === 0) followers.delete(name);
    },
  };
}
