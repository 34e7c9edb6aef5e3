import type { Core, NoteChannel, TreeControl } from "../core.ts";
import type { Roster } from "../fleet/roster.ts";
import { Slots } from "../slots.ts";
import { PowerBook } from "./book.ts";
import type { PowerConfig, PowerNodeSettings } from "./config.ts";
import { followAgent } from "./follow.ts";
import { Guards } from "./guards.ts";
import { Lookout } from "./lookout.ts";
import { Neighbours } from "./neighbours.ts";
import type { Plant } from "./plant.ts";
import { Settings } from "./settings.ts";
import { Wiring } from "./wiring.ts";

const LOGINS_AT_ONCE = 32;
const USUAL_AGE_MS = 1_800_000;

export interface PlantParts {
  config: { power: PowerConfig; nodes: ReadonlyMap<string, PowerNodeSettings> };
  roster: Roster;
  tree: TreeControl;
  notes: NoteChannel;
  address: string | undefined;
}

export function buildPlant(core: Core, { config, roster, tree, notes, address }: PlantParts): Plant {
  const settings = new Settings(config.power, config.nodes);
  const book = new PowerBook(core.database);
  const wiring = new Wiring(settings, book, address);
  const neighbours = new Neighbours(notes, (node, answer) => followAgent(plant, node, answer));
  const plant: Plant = {
    core,
    settings,
    book,
    wiring,
    neighbours,
    tree,
    address,
    guards: new Guards(settings, book, wiring),
    lookout: new Lookout(settings, wiring, neighbours, address),
    slots: new Slots(LOGINS_AT_ONCE),
    setState(node, state, reason) {
      if (node.agentless) roster.setState(roster.get(node.id)!, state, reason);
      else tree.govern(node.id, state === "up" || state === "down" ? undefined : state, reason);
    },
    // Reading a card's setting starts a process as root, which only a node that can be shut down has to put up with.
    askForReport: (node, maxAgeMs = USUAL_AGE_MS) =>
      neighbours.ask(node.id, { type: "report", maxAgeMs: settings.login(node.name).key && maxAgeMs }),
  };
  for (const [name, { address: place }] of config.nodes) {
    if (place) roster.declare(name, { domain: place.subnet, addresses: [place.address] });
  }
  return plant;
}
