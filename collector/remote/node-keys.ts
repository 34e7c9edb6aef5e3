import { createHash } from "node:crypto";
import type { NodeId } from "../../shared/node.ts";
import { LostJoins } from "../backup/lost-joins.ts";
import type { Core } from "../core.ts";

/** The `instance_id` label, by which history follows a node through renames, and fleets that share a store stay apart. */
export class NodeKeys {
  readonly #core: Core;
  readonly #fleet: string;
  readonly #lostJoins: LostJoins;

  /** `fingerprint` is the CA's. */
  constructor(core: Core, fingerprint: string) {
    const { database, fleet } = (this.#core = core);
    this.#fleet = createHash("sha256").update(fingerprint).digest("hex").slice(0, 8);
    this.#lostJoins = new LostJoins(database);
    database.migrate("remote heirs", [
      "CREATE TABLE remote_heirs (former INTEGER PRIMARY KEY, heir INTEGER NOT NULL) STRICT",
    ]);
    // Only a reclaim gives a removed node's name to another in the same breath, and it hands the history over too.
    fleet.on("remove", ({ id, name }) => {
      queueMicrotask(() => {
        const heir = fleet.named(name)?.id;
        if (heir === undefined) return;
        database.writeSoon(`remote heir ${id}`, () => {
          database.run("UPDATE remote_heirs SET heir = ? WHERE heir = ?", heir, id);
          database.run("INSERT OR REPLACE INTO remote_heirs VALUES (?, ?)", id, heir);
        });
      });
    });
  }

  of(node: NodeId): string {
    return `${this.#fleet}-${node}`;
  }

  /** Every key under which these nodes' readings stand, with the node that they now belong to. */
  owners(nodes: readonly NodeId[]): Map<string, NodeId> {
    const { database } = this.#core;
    database.flush();
    const sql = "SELECT former, heir FROM remote_heirs WHERE heir IN (SELECT value FROM json_each(?))";
    const inherited = database.all<{ former: NodeId; heir: NodeId }>(sql, JSON.stringify(nodes));
    const heirs = new Map(nodes.map((node) => [node, node]));
    for (const { former, heir } of inherited) heirs.set(former, heir);
    for (const { former, heir } of this.#lostJoins.formerIds([...heirs.keys()])) heirs.set(former, heirs.get(heir)!);
    return new Map([...heirs].map(([former, heir]) => [this.of(former), heir]));
  }
}
