import { type Evidence, isUrgent, LOST_SIGHT_RULE } from "../../shared/alert.ts";
import type { Fleet, FleetNode } from "../fleet/fleet.ts";
import { type Item } from "./notice.ts";

export type Nodes = Pick<Fleet, "get" | "named">;

/** How many services are searched for the cause of one alert. Past it, the alert is sent. */
const MOST_SEARCHED = 256;

/** The alert says that its node is dead, silent or otherwise not up. */
export function isAboutNode({ evidence }: Item): boolean {
  return evidence.some(({ fact, value }) => fact === "node.state" && value !== null && value !== "up");
}

function isFailure({ fact, value }: Evidence): boolean {
  if (fact === "service.state") return value !== null && value !== "running";
  return (fact === "service.up" || fact === "check.up") && value === false;
}

/** The services and checks that an alert is about. Evidence also lists the healthy ones that its rule looks at. */
function partsOf({ evidence }: Item): Evidence[] {
  const parts = evidence.filter(({ fact }) => fact.startsWith("service.") || fact.startsWith("check."));
  return parts.some(isFailure) ? parts.filter(isFailure) : parts;
}

function serviceOf(item: Item, { fact, params }: Evidence, node: FleetNode): string | undefined {
  const name = params.name ?? item.instance.name;
  return fact.startsWith("service.") ? name : node.offer.checks.find((check) => check.name === name)?.service;
}

/** The possible causes, filed under what each shows to be out of order. */
class Causes {
  readonly #filed = new Map<string, Item[]>();
  readonly #nodes: Nodes;

  constructor(items: readonly Item[], nodes: Nodes) {
    this.#nodes = nodes;
    for (const item of items) {
      const node = nodes.get(item.node);
      if (item.rule === LOST_SIGHT_RULE)
        this.#file(item.domain === undefined ? "fleet" : `domain ${item.domain}`, item);
      else if (node && isAboutNode(item)) this.#file(`node ${node.id}`, item);
      else if (node) {
        for (const part of item.evidence.filter(isFailure)) {
          const kind = part.fact === "check.up" ? "check" : "service";
          this.#file(`${kind} ${node.id} ${serviceOf(item, part, node)}`, item);
        }
      }
    }
  }

  /** The nearest alert that explains this one. */
  of(item: Item): Item | undefined {
    if (this.#filed.size === 0) return undefined;
    if (item.rule === LOST_SIGHT_RULE) return this.#find("fleet", item);
    const node = this.#nodes.get(item.node);
    // The collector's own findings about a node do not follow from an outage.
    if (!node || (item.rule.startsWith("wakeherd.") && item.failedRule === undefined)) return undefined;
    if (isAboutNode(item)) return this.#lostSight(node, item);
    const outage = this.#outage(node, item);
    if (outage) return outage;
    const causes = partsOf(item).map((part) => this.#ofPart(node, part, item));
    return causes.includes(undefined) ? undefined : causes[0];
  }

  #ofPart(home: FleetNode, part: Evidence, item: Item): Item | undefined {
    const own = serviceOf(item, part, home);
    if (!own) return undefined;
    // That repair has given up on a service is news even to those who know that it is down.
    const follows = part.fact.startsWith("check.") && item.failedRule === undefined;
    const watched = follows ? this.#find(`service ${home.id} ${own}`, item) : undefined;
    if (watched) return watched;
    const reached = new Map([[`${home.id} ${own}`, { node: home, name: own }]]);
    for (const { node, name } of reached.values()) {
      for (const target of node.offer.services.find((service) => service.name === name)?.dependsOn ?? []) {
        const slash = target.indexOf("/");
        const host = slash < 0 ? node : this.#nodes.named(target.slice(0, slash));
        const needed = target.slice(slash + 1);
        const id = `${host?.id} ${needed}`;
        if (!host || reached.has(id)) continue;
        const cause = this.#outage(host, item) ?? this.#find(`service ${id}`, item) ?? this.#find(`check ${id}`, item);
        if (cause || reached.size >= MOST_SEARCHED) return cause;
        reached.set(id, { node: host, name: needed });
      }
    }
    return undefined;
  }

  /** The nodes of a lost domain that are still heard speak for themselves. */
  #outage(node: FleetNode, item: Item): Item | undefined {
    return this.#find(`node ${node.id}`, item) ?? (node.state === "up" ? undefined : this.#lostSight(node, item));
  }

  #lostSight(node: FleetNode, item: Item): Item | undefined {
    return this.#find(`domain ${node.domain}`, item) ?? this.#find("fleet", item);
  }

  /** A warning may go unread for days, so it never stands in for a page. */
  #find(subject: string, effect: Item): Item | undefined {
    return this.#filed
      .get(subject)
      ?.find((cause) => cause.key !== effect.key && (isUrgent(cause) || !isUrgent(effect)));
  }

  #file(subject: string, item: Item): void {
    const items = this.#filed.get(subject);
    if (items) items.push(item);
    else this.#filed.set(subject, [item]);
  }
}

/**
 * For each of `effects` that one of `causes` explains, the key of the cause at the root of the chain.
 * A root is never itself covered: in a cycle of dependencies, the alert that fired first is the root.
 */
export function findCovers(effects: readonly Item[], causes: readonly Item[], nodes: Nodes): Map<string, string> {
  const known = new Causes(causes, nodes);
  const parents = new Map(effects.map((item) => [item.key, known.of(item)]));
  const roots = new Map<string, string>();
  for (const effect of effects) {
    if (!parents.get(effect.key)) continue;
    const path = new Map<string, Item>();
    let at = effect;
    while (parents.get(at.key) && !roots.has(at.key) && !path.has(at.key)) {
      path.set(at.key, at);
      at = parents.get(at.key)!;
    }
    if (path.has(at.key)) {
      const cycle = [...path.values()].slice([...path.keys()].indexOf(at.key));
      at = cycle.reduce((first, item) => (item.firedAt < first.firedAt ? item : first));
      parents.delete(at.key);
      path.delete(at.key);
    }
    const root = roots.get(at.key) ?? at.key;
    for (const key of path.keys()) roots.set(key, root);
  }
  return roots;
}
