import { NODE_STATES, type NodeState } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { RuleNode } from "../../shared/rules/facts.ts";
import { Replay, transitionJson, type Transition, type TransitionJson } from "../../shared/rules/replay.ts";
import { nodeInputsOf, type Rule } from "../../shared/rules/rule.ts";
import { selects } from "../../shared/selector.ts";
import type { Sample } from "../../shared/series.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { nextTurn, turnIsOver } from "../history/turns.ts";
import type { PastSamples } from "./past.ts";

const MOST_TRANSITIONS = 100_000;
const MOST_STATE_CHANGES = 10_000;
const TICK_MS = 1000;
/** With no samples in sight, only holds on a node's state can ripen, and this is as exact as their times are. */
const IDLE_TICK_MS = 10_000;

export interface ReplayRequest {
  rules: readonly Rule[];
  nodes: readonly FleetNode[];
  from: number;
  to: number;
  signal: AbortSignal;
}

type Happening = { time: number; samples: readonly Sample[] } | { time: number; state: NodeState };

/** Replays share one slice of each turn with the queries, so that many at once delay heartbeats no more than one. */
async function pace({ signal }: ReplayRequest): Promise<void> {
  if (turnIsOver()) await nextTurn();
  if (signal.aborted) throw new Refusal("the replay was cancelled");
}

function stateChanges({ events }: Core, node: FleetNode): { time: number; state: NodeState }[] {
  return events.list({ kind: "state", nodes: [node.id], limit: MOST_STATE_CHANGES }).flatMap(({ time, detail }) => {
    const state = NODE_STATES.find((each) => each === (detail as { state?: string } | undefined)?.state);
    return state ? { time, state } : [];
  });
}

/** One node's samples and changes of state, in order of time. */
async function* happenings(
  core: Core,
  history: PastSamples,
  node: FleetNode,
  request: ReplayRequest,
): AsyncGenerator<Happening, undefined> {
  const { rules, from, to } = request;
  const inputs = rules.flatMap(nodeInputsOf);
  const probes = new Set(inputs.flatMap((input) => (input.kind === "probe" ? input.probe : [])));
  const all = stateChanges(core, node);
  const changes = all.filter(({ time }) => time > from && time <= to).reverse();
  let state = all.findLast(({ time }) => time <= from)?.state;
  if (state) yield { time: from, state };
  for await (const moment of probes.size > 0 ? history.samples(node.id, probes, from, to) : []) {
    while (changes.length > 0 && changes.at(-1)!.time <= moment.time) {
      ({ state } = changes.at(-1)!);
      yield changes.pop()!;
    }
    // Old events are deleted in time, but a node that sent samples was up.
    if (!state) yield { time: moment.time, state: (state = "up") };
    yield moment;
  }
  yield* changes.reverse();
}

/** Plays nodes side by side, so that facts about their groups are those of each moment. */
async function replayTogether(
  core: Core,
  history: PastSamples,
  nodes: readonly FleetNode[],
  request: ReplayRequest,
): Promise<Transition[]> {
  const replay = new Replay(request.rules, request.from, { selects });
  const lanes = [];
  for (const present of nodes) {
    const node: RuleNode & { state: NodeState } = { ...present, state: "unknown" };
    const source = happenings(core, history, present, request);
    await replay.at(request.from, (evaluator) => evaluator.update(node, request.from));
    lanes.push({ node, source, last: request.from, next: (await source.next()).value });
    await pace(request);
  }
  for (let now = request.from; now < request.to;) {
    const soonest = lanes.reduce((time, { next }) => Math.min(time, next?.time ?? Infinity), Infinity);
    const idleUntil = replay.alerts.size > 0 ? Math.min(soonest, now + IDLE_TICK_MS) : soonest;
    now = Math.min(request.to, Math.max(now + TICK_MS, idleUntil));
    for (const lane of lanes) {
      for (; lane.next && lane.next.time <= now; lane.next = (await lane.source.next()).value) {
        const { node, next } = lane;
        // Segments can overlap after a node's clock has stepped, and the evaluator's time must not run backwards.
        if (next.time < lane.last) continue;
        await replay.at((lane.last = next.time), (evaluator) => {
          if ("samples" in next) evaluator.observe(node.id, next.samples, next.time);
          else evaluator.update(Object.assign(node, { state: next.state }), next.time);
        });
      }
      if (lanes.length > 1 && turnIsOver()) await pace(request);
    }
    await replay.at(now, (evaluator) => evaluator.tick(now));
    if (replay.transitions.length > MOST_TRANSITIONS) break;
    await pace(request);
  }
  return replay.transitions;
}

/** What the rules would have done. Labels, domains and inventory are taken as they are now. */
export async function replayHistory(
  core: Core,
  history: PastSamples,
  request: ReplayRequest,
): Promise<TransitionJson[]> {
  const readsGroups = request.rules.some(({ inputs }) => inputs.some(({ kind }) => kind === "group"));
  const selected = request.nodes.filter((node) => request.rules.some(({ select }) => selects(select, node)));
  const wanted = new Set(selected.map(({ id }) => id));
  const transitions: Transition[] = [];
  for (const nodes of readsGroups ? [[...core.fleet.all()]] : selected.map((node) => [node])) {
    for (const transition of await replayTogether(core, history, nodes, request)) {
      if (transition.node === undefined || wanted.has(transition.node)) transitions.push(transition);
      if (transitions.length > MOST_TRANSITIONS) {
        throw new Refusal(`the rules fire or end over ${MOST_TRANSITIONS} times; replay fewer nodes or a shorter time`);
      }
    }
  }
  return transitions
    .sort((a, b) => a.time - b.time)
    .map((transition) => transitionJson(transition, core.fleet.get(transition.node)?.name));
}
