import type { Labels } from "../../shared/node.ts";
import { selects, type Selectable, type Selector } from "../../shared/selector.ts";
import { iso } from "../../shared/time-text.ts";
import type { GateConfig } from "./config.ts";
import { openingOf } from "./maintenance.ts";
import { savedAs, type Save, type Saved } from "./world.ts";

export interface Silence {
  id: string;
  /** Every key that is given must match. */
  nodes?: string[];
  domain?: string;
  labels?: Labels;
  rule?: string;
  /** Unix ms. */
  until: number;
  by: string;
  reason: string;
}

/** A silence or an open maintenance window. */
export interface Cover {
  code: "silenced" | "maintenance";
  reason: string;
  select: Selector;
  rule?: string;
}

export interface Opening {
  name: string;
  start: number;
  end: number;
}

function coverOf({ id, nodes, domain, labels, rule, until, by, reason }: Silence): Cover {
  return {
    code: "silenced",
    reason: `silence ${id} by ${by} holds it until ${iso(until)}${reason && `: ${reason}`}`,
    select: { nodes: nodes && new Set(nodes), domain, labels },
    rule,
  };
}

/** The silences and maintenance windows, which hold back notices and automatic actions. Times are the wall clock's. */
export class Silences {
  readonly #windows: GateConfig["maintenance"];
  readonly #timeZone: string;
  readonly #save: Save;
  readonly #silences: Map<string, Silence>;
  #lastId: number;
  #openings: Opening[] = [];
  #covers: Cover[] = [];
  /** The stretch of time for which `#covers` is right. Calendar arithmetic is too slow to do for each alert. */
  #valid = { from: Infinity, to: -Infinity };
  #changed = false;

  constructor(windows: GateConfig["maintenance"], timeZone: string, saved: Saved, save: Save) {
    this.#windows = windows;
    this.#timeZone = timeZone;
    this.#save = save;
    this.#silences = new Map(savedAs<Silence>(saved, "silence"));
    this.#lastId = (saved.get("last-silence") as number | undefined) ?? 0;
  }

  add(what: Omit<Silence, "id">): Silence {
    const silence = { id: String(++this.#lastId), ...what };
    this.#save("last-silence", this.#lastId);
    this.#save(`silence ${silence.id}`, silence);
    this.#silences.set(silence.id, silence);
    this.#valid.to = -Infinity;
    return silence;
  }

  end(id: string): Silence | undefined {
    const silence = this.#silences.get(id);
    if (this.#silences.delete(id)) this.#save(`silence ${id}`, undefined);
    this.#valid.to = -Infinity;
    return silence;
  }

  list(wall: number): { silences: Silence[]; openings: Opening[] } {
    this.#refresh(wall);
    return { silences: [...this.#silences.values()], openings: this.#openings };
  }

  /** What covers a node, or without one a whole domain or the fleet, for this rule. */
  covering(wall: number, rule: string | undefined, node: Selectable | undefined, domain?: string): Cover | undefined {
    this.#refresh(wall);
    return this.#covers.find(({ select, rule: only }) => {
      if (only !== undefined && only !== rule) return false;
      if (node) return selects(select, node);
      return !select.nodes && !select.labels && (select.domain === undefined || select.domain === domain);
    });
  }

  /** Whether anything began or ended since the last call. */
  changed(wall: number): boolean {
    this.#refresh(wall);
    const changed = this.#changed;
    this.#changed = false;
    return changed;
  }

  #refresh(wall: number): void {
    if (wall >= this.#valid.from && wall < this.#valid.to) return;
    for (const { id, until } of this.#silences.values()) if (until <= wall) this.end(id);
    this.#openings = Object.entries(this.#windows).flatMap(([name, window]) => {
      const opening = openingOf(window, this.#timeZone, wall);
      return opening ? [{ name, ...opening }] : [];
    });
    const silences = [...this.#silences.values()];
    const covers = silences.map(coverOf);
    for (const { name, start, end } of this.#openings) {
      const reason = `the maintenance window "${name}" is open until ${iso(end)}`;
      if (start <= wall) covers.push({ code: "maintenance", reason, select: this.#windows[name]!.select });
    }
    const edges = this.#openings.map(({ start, end }) => (start <= wall ? end : start));
    this.#valid = { from: wall, to: Math.min(...edges, ...silences.map(({ until }) => until)) };
    this.#changed ||= covers.map(({ reason }) => reason).join() !== this.#covers.map(({ reason }) => reason).join();
    this.#covers = covers;
  }
}
