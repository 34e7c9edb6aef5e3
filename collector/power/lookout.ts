import { setTimeout as pause } from "node:timers/promises";
import { lookAt } from "../../shared/power/look.ts";
import type { Look } from "../../shared/power/notes.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { Neighbours } from "./neighbours.ts";
import type { Settings } from "./settings.ts";
import type { Plug, Wiring } from "./wiring.ts";

/** An agent that was heard this lately is alive, whatever a probe says. */
const HEARD_MS = 2500;
const LONGEST_STALE_MS = 180_000;

/** Puts together what the collector and a neighbour saw. `staleMs` is set if either of them could ask by ARP. */
export function combineLooks(looks: readonly Look[], plug: Plug | undefined): Look {
  const onLink = looks.filter(({ staleMs }) => staleMs !== undefined);
  const staleMs = onLink.length > 0 ? Math.min(...onLink.map((look) => look.staleMs!)) : undefined;
  const any = (among: readonly Look[], sight: Look["sight"]): boolean => among.some((look) => look.sight === sight);
  // DHCP may have given the address to another machine, and a router may answer for any.
  const isStranger = ({ mac }: Look): boolean => Boolean(plug?.reported && mac && !plug.macs.includes(mac));
  if (onLink.length > 0 && onLink.every(isStranger)) return { sight: "dark", staleMs };
  if (any(onLink, "answers")) return { sight: "answers", staleMs };
  // A failed ARP request is fresh, while an entry may be old and a refusal from afar may be a firewall's.
  if (any(onLink, "dark")) return { sight: "dark", staleMs };
  return { sight: (["answers", "arp", "dark"] as const).find((sight) => any(looks, sight)) ?? "unsure", staleMs };
}

export function wasJustHeard({ latest }: FleetNode): boolean {
  return [...latest.values()].some(({ arrivedAt }) => performance.now() - arrivedAt < HEARD_MS);
}

/** Sees whether a host is there, from the collector and from its own link. */
export class Lookout {
  readonly #settings: Settings;
  readonly #wiring: Wiring;
  readonly #neighbours: Neighbours;
  readonly #address: string | undefined;

  constructor(settings: Settings, wiring: Wiring, neighbours: Neighbours, address: string | undefined) {
    this.#settings = settings;
    this.#wiring = wiring;
    this.#neighbours = neighbours;
    this.#address = address;
  }

  /** Each `turn` asks another neighbour. */
  async look(node: FleetNode, turn: number): Promise<Look> {
    const address = this.#wiring.addressOf(node);
    if (!address) return { sight: "unsure" };
    const { port } = this.#settings.login(node.name);
    const [plug] = this.#wiring.plugs(node);
    const witness = plug && this.#wiring.neighbour(node, plug.subnet, turn);
    const looks = await Promise.all([
      lookAt(address, port, this.#address),
      witness && this.#neighbours.ask(witness.id, { type: "look", address, port }),
    ]);
    const look = combineLooks(
      looks.filter((each) => each !== undefined),
      plug,
    );
    // Where a neighbour could have asked by ARP, the collector's own word from afar is not enough.
    return witness && look.sight === "dark" && look.staleMs === undefined && !looks[1] ? { sight: "unsure" } : look;
  }

  /** Looks until `arp` cannot be an old entry of a table, and so means that the host answers ARP now. */
  async settle(node: FleetNode, signal: AbortSignal): Promise<Look> {
    const start = performance.now();
    const turn = Math.floor(start);
    for (;;) {
      const waitedMs = performance.now() - start;
      const look = await this.look(node, turn);
      signal.throwIfAborted();
      if (look.sight !== "arp" || waitedMs > Math.min(look.staleMs ?? 0, LONGEST_STALE_MS)) return look;
      await pause(250, undefined, { signal });
    }
  }
}
