import type { Cluster, Node } from "./kinds.ts";
import type { NodeWishes, Pod, Term } from "./pod.ts";
import { SelectorIndex } from "./selector-index.ts";
import { selects, selectsNode, tolerates, type NodeSelector } from "./selectors.ts";

const HOSTNAME = "kubernetes.io/hostname";
const NOWHERE: ReadonlySet<string> = new Set();

/** A term, with the number of pods in each domain that it selects, and that have it. */
interface Tally extends Term {
  selected: Map<string, number>;
  holders: Map<string, number>;
  selectedByNode: Map<string, number>;
}

type Test = (node: Node) => boolean;

function bump(counts: Map<string, number>, domain: string | undefined): void {
  if (domain !== undefined) counts.set(domain, (counts.get(domain) ?? 0) + 1);
}

function hasLabels({ labels, affinity }: NodeWishes, node: Node): boolean {
  return selects({ matchLabels: labels }, node.labels) && selectsNode(affinity, node);
}

export function admits(node: Node, wishes: NodeWishes): boolean {
  return hasLabels(wishes, node) && tolerates(wishes.tolerations, node.taints);
}

/** Where the scheduler would let pods go, leaving room aside. It holds for one survey. */
export class Placement {
  readonly #pooled: readonly (readonly [string, Node])[];
  readonly #nodes: Map<string, Node>;
  readonly #volumes = new Map<string, NodeSelector>();
  readonly #tallies = new Map<string, Tally>();
  readonly #index = new SelectorIndex<Tally>();
  readonly #sets = new Map<string, ReadonlySet<string>>();
  #uncounted: readonly Pod[];

  /** `pooled` has the pool's nodes by Wakeherd's names, as they are once they have started. */
  constructor({ nodes, pods, volumes }: Cluster, pooled: ReadonlyMap<string, Node>) {
    this.#pooled = [...pooled];
    this.#nodes = new Map([...nodes, ...pooled.values()].map((node) => [node.name, node]));
    for (const { claim, nodes: selector } of volumes) if (claim && selector) this.#volumes.set(claim, selector);
    this.#uncounted = pods;
  }

  /** The key of a term that keeps the pod from sharing a host with its like. */
  static apart({ terms, namespace, labels }: Pod): string | undefined {
    return terms.find(
      ({ rule, topologyKey, namespaces, selector }) =>
        rule === "apart" &&
        topologyKey === HOSTNAME &&
        (namespaces?.includes(namespace) ?? true) &&
        selects(selector, labels),
    )?.key;
  }

  nodesFor(pod: Pod): ReadonlySet<string> {
    const runs = pod.node !== undefined;
    if (runs && pod.isBeyondTelling) return NOWHERE;
    this.#count();
    const selecting = this.#index.selecting(pod);
    const own = pod.terms.map(({ key }) => this.#tallies.get(key)!);
    const repelling = selecting.filter(({ rule }) => rule === "apart");
    const claims = pod.claims.filter((claim) => this.#volumes.has(claim));
    // A pod that moves no longer counts in its domain. Where that is a host, it is no candidate, so all share one set.
    const left = (term: Term): string | undefined =>
      term.topologyKey === HOSTNAME ? undefined : this.#domainOf(pod, term);
    const ownKeys = own.map((term) => {
      const beside = term.selected.get(this.#domainOf(pod, term) ?? "");
      return `${term.key} ${selecting.includes(term)} ${left(term)} ${beside}`;
    });
    const repellingKeys = repelling.map((term) => `${term.key} ${left(term)}`);
    const key = [runs, pod.wishes.key, ...claims, ...ownKeys, ...repellingKeys].join();
    let nodes = this.#sets.get(key);
    if (!nodes) {
      const tests: Test[] = [
        // A pod that runs is not evicted in the hope that a node will become ready.
        (node) => !(runs && node.isStarting) && admits(node, pod.wishes),
        ...claims.map(
          (claim): Test =>
            (node) =>
              selectsNode(this.#volumes.get(claim), node),
        ),
        ...own.map((term) => this.#test(pod, term, selecting.includes(term), left(term))),
        ...repelling.map((term): Test => ({ labels }) => {
          const domain = labels[term.topologyKey];
          return (
            domain === undefined ||
            (term.holders.get(domain) ?? 0) <= Number(own.includes(term) && domain === left(term))
          );
        }),
      ];
      nodes = new Set(this.#pooled.filter(([, node]) => tests.every((test) => test(node))).map(([name]) => name));
      this.#sets.set(key, nodes);
    }
    return nodes;
  }

  /** On first use, since most surveys find nothing that waits or has to move. */
  #count(): void {
    const pods = this.#uncounted;
    this.#uncounted = [];
    for (const term of pods.flatMap(({ terms }) => terms)) {
      if (this.#tallies.has(term.key)) continue;
      const tally = { ...term, selected: new Map(), holders: new Map(), selectedByNode: new Map() };
      this.#tallies.set(term.key, tally);
      this.#index.add(tally, term.namespaces);
    }
    for (const pod of pods) {
      if (pod.isEnding || pod.node === undefined) continue;
      for (const term of this.#index.selecting(pod)) {
        bump(term.selected, this.#domainOf(pod, term));
        bump(term.selectedByNode, pod.node);
      }
      for (const term of pod.terms) bump(this.#tallies.get(term.key)!.holders, this.#domainOf(pod, term));
    }
  }

  #domainOf({ node }: Pod, { topologyKey }: Term): string | undefined {
    return node === undefined ? undefined : this.#nodes.get(node)?.labels[topologyKey];
  }

  #test(pod: Pod, term: Tally, selectsItself: boolean, left: string | undefined): Test {
    const { rule, topologyKey, selected } = term;
    /** By domain, the pods on nodes that a spread leaves out. */
    const ignored = new Map<string, number>();
    const others = (domain: string, without: string | undefined): number =>
      (selected.get(domain) ?? 0) - (ignored.get(domain) ?? 0) - Number(selectsItself && domain === without);
    const home = this.#domainOf(pod, term);
    let allows: (count: number) => boolean;
    if (rule === "apart") allows = (count) => count === 0;
    else if (rule === "near") {
      // The first of a group that wants to be together may go anywhere.
      const isFirst = selectsItself && [...selected.keys()].every((domain) => others(domain, home) === 0);
      allows = (count) => isFirst || count > 0;
    } else {
      const domains = new Set<string>();
      for (const node of this.#nodes.values()) {
        const domain = node.labels[topologyKey];
        if (domain === undefined) continue;
        const isTainted =
          node.name === pod.node || node.state !== "enabled" || !tolerates(pod.wishes.tolerations, node.taints);
        const isLeftOut =
          (rule.nodeAffinityPolicy !== "Ignore" && !hasLabels(pod.wishes, node)) ||
          (rule.nodeTaintsPolicy === "Honor" && isTainted);
        if (!isLeftOut) domains.add(domain);
        else if (node.name !== pod.node) {
          ignored.set(domain, (ignored.get(domain) ?? 0) + (term.selectedByNode.get(node.name) ?? 0));
        }
      }
      const counts = [...domains].map((domain) => others(domain, home));
      const fewest = counts.length < (rule.minDomains ?? 1) ? 0 : Math.min(...counts);
      allows = (count) => count + Number(selectsItself) - fewest <= rule.maxSkew;
    }
    return ({ labels }) => {
      const domain = labels[topologyKey];
      return domain === undefined ? rule === "apart" : allows(others(domain, left));
    };
  }
}
