import type { Labels } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { SimulatedManager, SimulatedPart, SimulatedResults } from "../workloads/simulated.ts";
import type { PoolNode, Survey } from "../workloads/workload.ts";
import type { Deployment } from "./deployment.ts";
import { readLoadFile, type LoadStep } from "./load-file.ts";
import { measuresOf } from "./measures.ts";
import { ordersFor } from "./orders.ts";
import { Planner, type DeploymentsSetup } from "./planner.ts";
import { isAvailable, setPooled } from "./site.ts";
import { StandIn } from "./stand-in.ts";
import { surveyOf } from "./survey.ts";

const TURN_MS = 1000;
const NO_ORDERS = { start: [], stop: [], lists: [] };

interface Setup extends DeploymentsSetup {
  nodes: ReadonlyMap<string, { labels?: Labels | undefined; protected?: boolean | undefined }>;
}

type Change = SimulatedResults["replicas"][number] & { reason: string };

/** One deployment's way through its load. */
interface Run {
  deployment: Deployment;
  steps: readonly LoadStep[];
  /** The first step that has not begun. */
  next: number;
  /** When it next decides on its count. Decisions that would repeat the last one are passed over. */
  dueAt: number;
}

const demandOf = ({ steps, next }: Run): number | undefined => steps[next - 1]?.cores;

class SimulatedPool implements SimulatedManager {
  readonly #planner: Planner;
  readonly #runs: Run[];
  readonly #agents = new Map<string, StandIn>();
  readonly #setup: Setup;
  readonly #from: number;
  readonly #changes: Change[];
  #nodes: readonly PoolNode[] = [];

  constructor(setup: Setup, loads: ReadonlyMap<string, LoadStep[]>, from: number, changes: Change[]) {
    [this.#setup, this.#from, this.#changes] = [setup, from, changes];
    this.#planner = new Planner(setup, "");
    this.#runs = [...this.#planner.deployments].map(([name, deployment]) => {
      changes.push({ time: from, deployment: name, count: deployment.memory.wanted, reason: "the config asks for it" });
      return { deployment, steps: loads.get(name) ?? [], next: 0, dueAt: from };
    });
  }

  advance(now: number, nodes: readonly PoolNode[]): number {
    if (nodes !== this.#nodes) this.#see((this.#nodes = nodes), now);
    for (const run of this.#runs) this.#scale(run, now);
    const planner = this.#planner;
    const { ordered, decisions, replicas } = planner.turn(now, ({ barred }) =>
      barred ? "the config protects the node" : undefined,
    );
    for (const [{ name }, { kind, to, reason }] of decisions) {
      if (kind === "scale") this.#changes.push({ time: now, deployment: name, count: to, reason });
    }
    for (const site of ordered)
      planner.hear(site, this.#agents.get(site.name)!.obey(ordersFor(planner, site, () => "")), now);
    let next = replicas.size > 0 ? now + TURN_MS : Infinity;
    for (const run of this.#runs) {
      if (replicas.size > 0) run.dueAt = Math.min(run.dueAt, this.#onGrid(run, now + 1));
      next = Math.min(next, run.dueAt, run.steps[run.next]?.time ?? Infinity);
      for (const { leaving } of run.deployment.replicas) {
        if (leaving?.quietAt !== undefined && leaving.quietAt > now) next = Math.min(next, leaving.quietAt);
      }
    }
    return next;
  }

  survey(): Survey {
    return surveyOf(this.#planner);
  }

  coresInUse(): ReadonlyMap<string, number> {
    const cores = new Map<string, number>();
    for (const run of this.#runs) {
      const serving = [...run.deployment.replicas].filter(isAvailable);
      for (const { site } of serving)
        cores.set(site.name, (cores.get(site.name) ?? 0) + (demandOf(run) ?? 0) / serving.length);
    }
    return cores;
  }

  cordon(node: string): void {
    this.#planner.site(node).cordoned = true;
  }

  drain(node: string): void {
    this.#planner.site(node).draining = true;
  }

  uncordon(node: string): void {
    Object.assign(this.#planner.site(node), { cordoned: false, draining: false });
  }

  #see(nodes: readonly PoolNode[], now: number): void {
    const templates = Object.values(this.#setup.deployments).map(({ unit }) => unit);
    for (const node of nodes) {
      const site = this.#planner.site(node.name);
      const isOn = node.state === "on" || (node.state === "unusable" && site.state === "up");
      setPooled(site, node);
      Object.assign(site, { state: isOn ? "up" : "gone", stateWord: isOn ? "up" : "off" });
      site.barred = this.#setup.nodes.get(node.name)?.protected ?? false;
      site.labels = this.#setup.nodes.get(node.name)?.labels ?? {};
      if (!isOn || site.heard) continue;
      const agent = new StandIn(templates);
      this.#agents.set(node.name, agent);
      this.#planner.hear(site, agent.obey(NO_ORDERS), now);
    }
  }

  /** The first time of a decision from `time` on. */
  #onGrid({ deployment }: Run, time: number): number {
    const every = deployment.settings.scale?.every;
    return every && time < Infinity ? this.#from + Math.ceil((time - this.#from) / every) * every : Infinity;
  }

  #scale(run: Run, now: number): void {
    const { deployment, steps } = run;
    for (; (steps[run.next]?.time ?? Infinity) <= now; run.next++)
      run.dueAt = Math.min(run.dueAt, this.#onGrid(run, now));
    if (now < run.dueAt) return;
    const [demand, before] = [demandOf(run), deployment.memory.wanted];
    const serving = [...deployment.replicas].filter(isAvailable).length;
    const share = demand === undefined ? undefined : demand / serving;
    // A load file has only CPU, and a measure without readings would keep the count from ever falling.
    const measures = measuresOf(deployment, ({ leaving }) => (leaving ? 0 : share)).filter(
      ({ name }) => name === "CPU",
    );
    const lapsesAt = this.#planner.measure(deployment, measures, now);
    run.dueAt = this.#onGrid(run, deployment.memory.wanted === before ? lapsesAt : now + 1);
  }
}

/** The config's deployments in `simulate`, from Unix ms `from` on. Without a load file, each keeps its least count. */
export function simulatedDeployments(setup: Setup, loadFile: string | undefined, from: number): SimulatedPart {
  const names = Object.keys(setup.deployments);
  if (loadFile !== undefined && names.length === 0)
    throw new Refusal('the config has no "deployments" to take the load');
  const loads = loadFile === undefined ? new Map<string, LoadStep[]>() : readLoadFile(loadFile, names);
  const changes: Change[] = [];
  return {
    inPool(pool) {
      const own = Object.entries(setup.deployments).filter(([, settings]) => settings.pool === pool);
      if (own.length === 0) return undefined;
      return new SimulatedPool({ ...setup, deployments: Object.fromEntries(own) }, loads, from, changes);
    },
    results: () => ({ replicas: changes.toSorted((a, b) => a.time - b.time) }),
    summary: () =>
      names.map((name) => {
        const counts = changes.filter(({ deployment }) => deployment === name).map(({ count }) => count);
        const most = counts.reduce((a, b) => Math.max(a, b));
        const course = `${counts[0]} at first, ${most} at most and ${counts.at(-1)} in the end`;
        return `Replicas of ${name}: ${course}, after ${counts.length - 1} changes; --json lists them with their reasons.`;
      }),
  };
}
