import { LOST_SIGHT_RULE, type Alert } from "../../shared/alert.ts";
import type { NodeId, NodeState } from "../../shared/node.ts";
import type { GateConfig } from "./config.ts";
import { savedAs, type GateNode, type Save, type Saved } from "./world.ts";

/** The time for a node to be heard from after it enrols, or after the collector starts. */
const FIRST_SIGHT_MS = 60_000;
/** The whole fleet is judged like a domain, so that a cut through many small domains is a storm too. */
const FLEET = "";

/** `doubtful` is too early to tell: it holds actions while it lasts, but is no storm and needs no settling. */
type Standing = "well" | "doubtful" | "unwell" | "away";

const standings: Record<NodeState, Standing> = {
  up: "well",
  suspect: "doubtful",
  silent: "unwell",
  down: "unwell",
  unknown: "unwell",
  stopping: "away",
  off: "away",
  waking: "away",
};

type Counts = Record<Standing, number>;

export interface Brake {
  phase: "doubt" | "storm" | "settling";
  reason: string;
  /** When the settling ends. */
  until?: number;
}

/** Holds automatic actions while the trouble is too wide to be the fault of single nodes. */
export class StormBrake {
  readonly #config: GateConfig["stormBrake"];
  readonly #save: Save;
  readonly #nodes = new Map<NodeId, { domain: string; standing: Standing }>();
  /** The nodes that have been `unknown` ever since they appeared, with when that was, oldest first. */
  readonly #unseen = new Map<NodeId, number>();
  readonly #counts = new Map<string, Counts>();
  /** The area of each open lost-sight alert. */
  readonly #lost = new Map<string, string>();
  readonly #changed = new Set<string>();
  readonly #brakes: Map<string, Brake>;

  constructor(config: GateConfig["stormBrake"], saved: Saved, save: Save) {
    this.#config = config;
    this.#save = save;
    this.#brakes = new Map(savedAs<Brake>(saved, "brake"));
  }

  nodeChanged(id: NodeId, listed: GateNode | undefined, now: number): void {
    // Any member can enrol copies of itself, and must not be able to hold all repair with them.
    const node = listed?.approved ? listed : undefined;
    if (node?.state !== "unknown") this.#unseen.delete(id);
    else if (!this.#nodes.has(id)) this.#unseen.set(id, now);
    const standing = node && (this.#unseen.has(id) ? "doubtful" : standings[node.state]);
    this.#place(id, node && standing && { domain: node.domain, standing });
  }

  alertChanged(alert: Alert, open: boolean): void {
    if (alert.rule !== LOST_SIGHT_RULE) return;
    const area = alert.domain ?? FLEET;
    if (open) this.#lost.set(alert.key, area);
    else this.#lost.delete(alert.key);
    this.#changed.add(area);
  }

  /** Brings the brakes up to date. It says whether any came off, and adds a line to `news` for each storm's turns. */
  update(now: number, news: string[]): boolean {
    for (const [id, since] of this.#unseen) {
      if (now - since < FIRST_SIGHT_MS) break;
      this.#unseen.delete(id);
      this.#place(id, { domain: this.#nodes.get(id)!.domain, standing: "unwell" });
    }
    let released = false;
    for (const area of new Set([...this.#changed, ...this.#brakes.keys()])) {
      const before = this.#brakes.get(area);
      const brake = this.#judge(area, before, now);
      if (brake) this.#brakes.set(area, brake);
      else released = this.#brakes.delete(area) || released;
      const [was, is] = [before, brake].map((each) => (each?.phase === "doubt" ? undefined : each));
      if (was?.phase === is?.phase) continue;
      this.#save(`brake ${area}`, is);
      news.push(is ? `the storm brake holds: ${is.reason}` : `the storm brake is off for ${nameOf(area)}`);
    }
    this.#changed.clear();
    return released;
  }

  /** The brake that holds a domain's automatic actions, if any. */
  on(domain: string): Brake | undefined {
    if (this.#brakes.size === 0) return undefined;
    const near = [this.#brakes.get(domain), this.#brakes.get(FLEET)].filter((brake) => brake !== undefined);
    const storms = this.#config.holds === "fleet" ? [...near, ...this.#brakes.values()] : near;
    return storms.find(({ phase }) => phase !== "doubt") ?? near[0];
  }

  all(): Brake[] {
    return [...this.#brakes.values()];
  }

  #judge(area: string, before: Brake | undefined, now: number): Brake | undefined {
    const { well = 0, doubtful = 0, unwell = 0 } = this.#counts.get(area) ?? {};
    const total = well + doubtful + unwell;
    const { overNodes, overPercent, settle } = this.#config;
    const tooMany = (count: number): boolean => count > overNodes && count * 100 > overPercent * total;
    const name = nameOf(area);
    if ([...this.#lost.values()].includes(area)) {
      return { phase: "storm", reason: `the collector has lost sight of ${name}` };
    }
    if (tooMany(unwell)) {
      return { phase: "storm", reason: `${unwell} of ${total} nodes in ${name} are down, silent or unknown` };
    }
    const inDoubt = tooMany(unwell + doubtful);
    // After a collector restart every node is doubtful, which must not pass for the end of the storm.
    if (before?.phase === "storm") {
      const reason = `${name} is settling after a storm`;
      return inDoubt ? before : { phase: "settling", reason, until: now + settle };
    }
    if (before?.until !== undefined && now < before.until) return before;
    return inDoubt ? { phase: "doubt", reason: `many nodes in ${name} have not been heard from just now` } : undefined;
  }

  #place(id: NodeId, place: { domain: string; standing: Standing } | undefined): void {
    const before = this.#nodes.get(id);
    if (before) this.#count(before.domain, before.standing, -1);
    if (!place) return void this.#nodes.delete(id);
    this.#count(place.domain, place.standing, 1);
    this.#nodes.set(id, place);
  }

  #count(domain: string, standing: Standing, change: number): void {
    for (const area of new Set([domain, FLEET])) {
      let counts = this.#counts.get(area);
      if (!counts) this.#counts.set(area, (counts = { well: 0, doubtful: 0, unwell: 0, away: 0 }));
      counts[standing] += change;
      this.#changed.add(area);
    }
  }
}

function nameOf(area: string): string {
  return area === FLEET ? "the fleet" : `domain ${area}`;
}
