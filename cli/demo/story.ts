import { appendFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import type { DomainJson } from "../../collector/tree/routes.ts";
import { OCCUPIED_NODE } from "./cast.ts";
import type { DemoFleet } from "./fleet.ts";
import { SAMPLE_NAME } from "./sample-service.ts";
import { classAboutToBegin } from "./timetable.ts";

/** A scene whose cue does not come, as when the user has paused all actions, is left out. */
const CUE_MS = 120_000;
/** Time to look at the page between two scenes. */
const BREATH_MS = 5000;

type Say = (text: string) => void;

const breathe = ({ processes: { signal } }: DemoFleet): Promise<void> => delay(BREATH_MS, undefined, { signal });

async function crashService(fleet: DemoFleet, say: Say): Promise<void> {
  const { sample } = fleet.plan;
  const isSeen = async (): Promise<boolean> =>
    (await fleet.call<{ points: number[][] }[]>("/query?fact=check.up"))[0]?.points.at(-1)?.[1] === 1;
  if (!(await fleet.until(isSeen, CUE_MS)) || !fleet.processes.running.has(SAMPLE_NAME)) return;
  say(`The sample service on ${sample.node} crashes. A rule restarts it.`);
  fleet.processes.running.get(SAMPLE_NAME)?.kill("SIGKILL");
}

async function crashAggregator(fleet: DemoFleet, say: Say): Promise<void> {
  const { domain } = fleet.plan.nodes[0]!;
  const { aggregator, successors = [] } =
    (await fleet.call<DomainJson[]>("/domains")).find((each) => each.domain === domain) ?? {};
  if (!aggregator || successors.length === 0) return;
  say(`The agent of ${aggregator}, the aggregator of ${domain}, crashes. ${successors[0]} takes over.`);
  fleet.processes.running.get(aggregator)?.kill("SIGKILL");
}

async function bookClass(fleet: DemoFleet, say: Say): Promise<void> {
  const idle = fleet.plan.nodes.filter(({ kind, name }) => kind === "pc" && name !== OCCUPIED_NODE);
  const areOff = async (): Promise<boolean> => {
    const nodes = await fleet.call<NodeJson[]>("/nodes");
    return idle.every(({ name }) => nodes.some((node) => node.name === name && node.state === "off"));
  };
  if (idle.length === 0 || !(await fleet.until(areOff, CUE_MS))) return;
  say(`The lab's idle desktops are off. ${OCCUPIED_NODE} stays on, as somebody is logged in.`);
  await breathe(fleet);
  const seats = 1 + Math.ceil(idle.length / 2);
  say(`A class of ${seats} is booked in the lab's timetable. The pool wakes as many desktops as it needs.`);
  appendFileSync(fleet.plan.timetable, classAboutToBegin(seats, Date.now()));
}

/** Makes things happen to the fleet. It only causes trouble and books a class: all that follows is the product's doing. */
export async function tellStory(fleet: DemoFleet, say: Say): Promise<void> {
  const mishaps = async (): Promise<void> => {
    for (const scene of [crashService, crashAggregator]) {
      await breathe(fleet);
      await scene(fleet, say);
    }
  };
  // The user may have got to a process or a file first, which is no reason to end the demo.
  await Promise.allSettled([mishaps(), bookClass(fleet, say)]);
}
