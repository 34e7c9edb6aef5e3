import { setImmediate } from "node:timers/promises";
import { Refusal } from "../../../shared/refusal.ts";
import { someAtOnce } from "../../../shared/some-at-once.ts";
import { byNodeName } from "../node-names.ts";
import type { PoolsLink, Standing, Survey, WorkloadManager } from "../workload.ts";
import { Api } from "./api.ts";
import { Drains } from "./drains.ts";
import { BUDGETS, DAEMON_SETS, NODES, PODS, VOLUMES, type Cluster, type Node } from "./kinds.ts";
import { Mirror } from "./mirror.ts";
import type { KubernetesSettings } from "./settings.ts";
import { Starting } from "./starting.ts";
import { Reading } from "./survey.ts";

/** Changes ask for a survey at most this often, and for one that takes long, at most for a twentieth of the time. */
const SOONEST_MS = 500;
const NODES_AT_ONCE = 200;
const CHECKS_AT_ONCE = 8;

export function kubernetes({ access, startupTaints }: KubernetesSettings): WorkloadManager {
  const api = new Api(access);
  const drains = new Drains(api);
  const starting = new Starting(startupTaints);
  const nodes = new Mirror(api, NODES);
  const pods = new Mirror(api, PODS);
  const daemonSets = new Mirror(api, DAEMON_SETS);
  const budgets = new Mirror(api, BUDGETS);
  const volumes = new Mirror(api, VOLUMES);
  let link: PoolsLink;
  let readingMs = 0;
  /** The cluster's names of the pool's cordoned nodes. */
  let cordoned = new Set<string>();
  /** Those of them that the server itself has called empty. */
  const checked = new Set<string>();
  let isFirstSurvey = true;

  async function read(signal: AbortSignal): Promise<Cluster> {
    return {
      nodes: await nodes.read(signal),
      pods: await pods.read(signal),
      daemonSets: await daemonSets.read(signal),
      budgets: await budgets.read(signal),
      volumes: await volumes.read(signal),
    };
  }

  async function nameOf(node: string, signal: AbortSignal): Promise<string> {
    const found = byNodeName(await nodes.read(signal), ({ name }) => name).get(node);
    if (!found) throw new Refusal(`Kubernetes has no node named ${node}`);
    return found.name;
  }

  /** A watch can lag, and this answer lets the machine be switched off. So the server is asked: cordon first, then pods. */
  async function checkEmpty({ name }: Node, standing: Standing, signal: AbortSignal): Promise<void> {
    standing.state = NODES.keep(await drains.node(name, signal)).state;
    const left = (await drains.podsOn(name, signal)).filter(({ isResident }) => !isResident);
    standing.work = left.map((pod) => ({ name: pod.name, requests: pod.requests, pin: pod.pin }));
    if (left.length === 0) checked.add(name);
  }

  async function survey(names: readonly string[], signal: AbortSignal): Promise<Survey> {
    const cluster = await read(signal);
    const began = performance.now();
    const known = byNodeName(cluster.nodes, ({ name }) => name);
    const power = new Map(link.nodes().map(({ name, state }) => [name, state]));
    const pooled = new Map<string, Node>();
    for (const name of names) {
      const node = known.get(name);
      if (node) pooled.set(name, starting.expected(node, power.get(name) === "on", began));
    }
    const reading = new Reading(cluster, pooled);
    const standings = new Map<string, Standing>();
    const unchecked: [Node, Standing][] = [];
    cordoned = new Set();
    for (const [name, node] of pooled) {
      const standing = reading.standing(node, (pod) => drains.isDue(pod), drains.refusals.get(node.name));
      standings.set(name, standing);
      // The collector goes on hearing heartbeats while a large cluster is read.
      if (standings.size % NODES_AT_ONCE === 0) await setImmediate();
      if (node.state !== "enabled") cordoned.add(node.name);
      if (node.state === "enabled" || standing.work.length > 0) checked.delete(node.name);
      else if (node.isReady || !(isFirstSurvey || checked.has(node.name))) unchecked.push([node, standing]);
      else checked.add(node.name);
    }
    const waiting = reading.waiting(Date.now());
    readingMs = performance.now() - began;
    isFirstSurvey = false;
    await someAtOnce(unchecked, CHECKS_AT_ONCE, ([node, standing]) => checkEmpty(node, standing, signal));
    return { nodes: standings, waiting };
  }

  return {
    name: "Kubernetes",
    connect(given, stop) {
      link = given;
      let timer: NodeJS.Timeout | undefined;
      const soon = (): void => {
        timer ??= setTimeout(
          () => {
            timer = undefined;
            link.lookAgain();
          },
          Math.max(SOONEST_MS, 20 * readingMs),
        ).unref();
      };
      nodes.on("change", (now, before) => {
        if (now?.state !== before?.state || now?.isReady !== before?.isReady || now?.mark !== before?.mark) soon();
      });
      budgets.on("change", (now, before) => {
        if (now?.allowsOne !== before?.allowsOne) soon();
      });
      pods.on("change", (now, before) => {
        if (now?.waitsFrom !== before?.waitsFrom || cordoned.has((now ?? before)?.node ?? "")) soon();
      });
      for (const mirror of [nodes, pods, daemonSets, budgets, volumes]) void mirror.follow(stop);
    },
    survey,
    cordon: async (node, reason, signal) =>
      nodes.put(await drains.setCordon(await nameOf(node, signal), reason, signal)),
    drain: async (node, signal) => drains.drain(await nameOf(node, signal), signal),
    uncordon: async (node, signal) => nodes.put(await drains.setCordon(await nameOf(node, signal), undefined, signal)),
  };
}
