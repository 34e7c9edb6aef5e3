import type { NodeId } from "../../shared/node.ts";
import { VERSION } from "../../shared/version.ts";
import { VERSION_TOPIC } from "../../shared/wire/protocol.ts";
import type { Core, NoteChannel } from "../core.ts";
import type { Roster } from "../fleet/roster.ts";

const MISMATCH_RULE = "wakeherd.version-mismatch";
/** Agents choose what they call their release. */
const MOST_NOTED_RELEASES = 20;

const keyOf = (node: NodeId): string => `${MISMATCH_RULE} ${node}`;

/** Tells the operator of agents of another release: by an alert if that shuts them out, and else by an event. */
export class Versions {
  readonly #core: Core;
  readonly #roster: Roster;

  constructor(core: Core, roster: Roster, notes: NoteChannel) {
    this.#core = core;
    this.#roster = roster;
    const { alerts, events, fleet } = core;
    const noted = new Set<string>();
    notes.on("begin", (node) => {
      alerts.end(keyOf(node), "resolved");
      const { name, description } = roster.get(node)!;
      const { version = VERSION } = description;
      if (version === VERSION) return;
      notes.tell(node, VERSION_TOPIC, VERSION);
      // One line stands for a whole fleet that is being upgraded.
      if (noted.has(version) || noted.size >= MOST_NOTED_RELEASES) return;
      noted.add(version);
      const message = `${name} runs Wakeherd ${version}, and the collector ${VERSION}; they speak the same protocol`;
      events.record({ kind: "node", node, message });
    });
    fleet.on("remove", ({ id }) => alerts.end(keyOf(id), "withdrawn"));
    fleet.on("state", ({ id }) => roster.get(id)?.revoked && alerts.end(keyOf(id), "withdrawn"));
  }

  /** A node of the roster was refused a link, since it speaks another protocol. */
  shutOut(node: NodeId, reason: string): void {
    const { name, description } = this.#roster.get(node)!;
    const message = `${name} cannot report: ${reason}`;
    const { domain } = description;
    this.#core.alerts.raise({ key: keyOf(node), rule: MISMATCH_RULE, level: "warn", node, domain, message });
  }
}
