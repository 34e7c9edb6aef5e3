import { deploymentsConfig } from "../../collector/deployments/config.ts";
import { measuresOf } from "../../collector/deployments/measures.ts";
import { endpointsOf, ordersFor } from "../../collector/deployments/orders.ts";
import { Planner } from "../../collector/deployments/planner.ts";
import { isAvailable, setPooled } from "../../collector/deployments/site.ts";
import { unitOf } from "../../shared/deployments/notes.ts";
import { expandHostRange } from "../../shared/host-range.ts";

/** A config with the pool `web`. Each deployment's unit is named after it. */
export function configOf(deployments, nodes = "n[1-3]") {
  const entries = Object.entries(deployments).map(([name, own]) => [
    name,
    { unit: `${name}@.service`, pool: "web", ...own },
  ]);
  const pools = { web: { nodes: new Set(expandHostRange(nodes)) } };
  return { pools, deployments: deploymentsConfig.parse(Object.fromEntries(entries)) };
}

const addressOf = ({ name }) => name;

/** The real planner, with agents that take a turn for each step. A turn is a second. */
export class Rig {
  now = 1_800_000_000_000;
  /** What runs, by node and then by id. */
  agents = new Map();
  /** The phase that a starting replica goes to. */
  fate = () => "ready";
  hold = () => undefined;
  decisions = [];
  /** Each start and stop that an agent carried out. */
  log = [];
  /** The list that the node `lb` has in force, once `follow` was called. */
  balancer;

  constructor(deployments, { nodes, capacity = { cpu: 4 }, labels = {} } = {}) {
    this.config = configOf(deployments, nodes);
    this.capacity = capacity;
    this.labels = labels;
    this.templates = Object.values(this.config.deployments).map(({ unit }) => unit);
    this.startCollector();
  }

  /** A collector that remembers nothing. */
  startCollector(config = this.config) {
    this.planner = new Planner(config, `run${this.now}`);
    for (const site of this.planner.sites.values()) {
      site.labels = this.labels[site.name] ?? {};
      this.set(site.name, "up");
      this.#report(site, []);
    }
  }

  set(name, word) {
    const site = this.planner.site(name);
    const state = { up: "up", down: "gone", off: "gone" }[word] ?? "doubt";
    Object.assign(site, { state, stateWord: word });
    const pooled = { up: "on", off: "asleep" }[word] ?? "unusable";
    setPooled(site, { name, capacity: this.capacity, others: {}, state: pooled, bootMs: 0 });
    if (word === "off" || !this.agents.has(name)) this.agents.set(name, new Map());
  }

  drain(name, draining = true) {
    Object.assign(this.planner.site(name), { cordoned: draining, draining });
  }

  follow(deployment) {
    this.balancer = { deployment, edition: 0, endpoints: [], fault: undefined };
    this.set("lb", "up");
  }

  get(name = "a") {
    return this.planner.deployments.get(name);
  }

  available(name) {
    return [...this.get(name).replicas].filter(isAvailable).length;
  }

  /** What the agents run of a deployment, such as `{ n1: 2 }`. */
  layout(name = "a") {
    const counts = [...this.agents].map(([node, held]) => [
      node,
      [...held.values()].filter(({ spec }) => spec.deployment === name).length,
    ]);
    return Object.fromEntries(counts.filter(([, count]) => count > 0));
  }

  endpoints(name) {
    return endpointsOf(this.get(name), addressOf).map(({ node, port }) => `${node}:${port}`);
  }

  /** One decision of scaling, with this many cores shared among the ready replicas. */
  demand(cores, name) {
    const share = cores / this.available(name);
    this.planner.measure(
      this.get(name),
      measuresOf(this.get(name), ({ leaving }) => (leaving ? 0 : share)),
      this.now,
    );
  }

  run(seconds = 30) {
    for (let second = 0; second < seconds; second++) this.step();
    return this;
  }

  step(afterTurn) {
    this.now += 1000;
    const effects = this.planner.turn(this.now, this.hold);
    this.decisions.push(...effects.decisions.map(([, decision]) => decision));
    afterTurn?.(effects);
    for (const site of this.planner.sites.values()) if (site.state === "up") this.#obey(site);
  }

  #obey(site) {
    const held = this.agents.get(site.name);
    const { start, stop, lists } = ordersFor(this.planner, site, addressOf);
    for (const [id, replica] of held) {
      if (replica.phase === "stopping") held.delete(id);
      if (replica.phase === "starting") replica.phase = this.fate(site.name, replica.spec);
    }
    for (const replica of stop.flatMap((id) => held.get(id) ?? [])) {
      this.log.push({ verb: "stop", node: site.name, unit: unitOf(replica.spec), was: replica.phase, time: this.now });
      replica.phase = "stopping";
    }
    for (const { spec } of start) {
      this.log.push({ verb: "start", node: site.name, unit: unitOf(spec), time: this.now });
      held.set(spec.id, { spec, phase: "starting", detail: "" });
    }
    if (lists[0] && !this.balancer.fault) Object.assign(this.balancer, lists[0]);
    this.#report(site, stop);
  }

  #report(site, stop) {
    const held = this.agents.get(site.name);
    const follows = site.name === "lb" ? [{ ...this.balancer }] : [];
    const report = {
      templates: this.templates,
      replicas: [...held.values()],
      stopped: stop.filter((id) => !held.has(id)),
      follows,
    };
    this.planner.hear(site, report, this.now);
  }
}
