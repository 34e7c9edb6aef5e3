import { statSync } from "node:fs";
import { dirname } from "node:path";
import { lookAtDisk } from "../../shared/doctor/disk.ts";
import type { FindingJson } from "../../shared/doctor/summary.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { Route } from "../api/routes.ts";
import type { CollectorConfig } from "../config.ts";
import type { Core, NoteChannel } from "../core.ts";
import { Checkups } from "./checkups.ts";
import { judgeFleet } from "./judge.ts";
import { makeRound, skewMsOf, type RoundParts } from "./round.ts";
import { doctorRoutes } from "./routes.ts";

/** History takes half of what is free, so with less it is soon cut short. */
const USUAL_ROOM = 1e9;

/** `range` names the nodes, which by default are all. `left` aborts when nobody waits for the answer any more. */
export type Examine = (range: string | undefined, withinMs: number, left: AbortSignal) => Promise<FindingJson[]>;

export interface DoctorParts extends Pick<RoundParts, "plant" | "roster" | "fingerprint"> {
  config: Pick<CollectorConfig, "port" | "pools" | "history">;
  notes: NoteChannel;
  databasePath: string;
  viewFault(): string | undefined;
}

export function startDoctor({ fleet, database }: Core, parts: DoctorParts): { routes: Route[]; close(): void } {
  const { config, databasePath } = parts;
  // A pool that keeps every node awake only groups them for work, and needs no way to switch them.
  const switching = Object.entries(config.pools).filter(([, { keepAwake, nodes }]) => keepAwake < nodes.size);
  const roundParts = { ...parts, pools: Object.fromEntries(switching), checkups: new Checkups(parts.notes) };
  let running: AbortController | undefined;

  function wantedBytes(): number {
    const { maxSize } = config.history;
    return maxSize === undefined ? USUAL_ROOM : Math.max(0, maxSize - statSync(databasePath).size);
  }

  const examine: Examine = async (range, withinMs, left) => {
    if (running) throw new Refusal("the fleet is being examined for somebody else; try again when that has ended");
    const chosen = range === undefined ? [...fleet.all()] : fleet.inRange(range);
    const round = (running = new AbortController());
    const end = (): void => round.abort();
    const timer = setTimeout(end, withinMs);
    left.addEventListener("abort", end);
    try {
      const nodes = await makeRound(roundParts, chosen, round.signal);
      return judgeFleet({
        port: config.port,
        viewFault: parts.viewFault(),
        disk: lookAtDisk(dirname(databasePath), wantedBytes()),
        writeFault: database.fault,
        skewsMs: [...fleet.all()].flatMap((node) => skewMsOf(node) ?? []),
        nodes,
      });
    } finally {
      clearTimeout(timer);
      end();
      running = undefined;
    }
  };
  return { routes: doctorRoutes(examine), close: () => running?.abort() };
}
