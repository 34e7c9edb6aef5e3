import type { Database } from "../storage/database.ts";
import type { Memory } from "./deployment.ts";
import { Planner, type DeploymentsSetup } from "./planner.ts";
import type { Replica } from "./site.ts";
import type { Effects } from "./turn.ts";

interface StoredSite {
  templates: string[] | undefined;
  follows: string[];
  cordoned: boolean;
  draining: boolean;
}

type StoredReplica = Omit<Replica, "site"> & { node: string };
type Kind = "deployment" | "node" | "replica";

/** What a restarted collector knows of deployments before any node has reported. */
export class DeploymentStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("deployments", [
      `CREATE TABLE deployment_state (
         kind TEXT NOT NULL, name TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (kind, name)
       ) STRICT`,
    ]);
  }

  restore(setup: DeploymentsSetup, run: string): Planner {
    const planner = new Planner(setup, run, this.#all<Memory>("deployment"));
    for (const [name, { templates, follows, cordoned, draining }] of this.#all<StoredSite>("node")) {
      const site = Object.assign(planner.site(name), {
        templates: templates && new Set(templates),
        cordoned,
        draining,
      });
      planner.setFollows(
        site,
        follows.map((deployment) => ({ deployment, edition: 0 })),
      );
    }
    for (const [key, { node, ...replica }] of this.#all<StoredReplica>("replica")) {
      const deployment = planner.deployments.get(replica.spec.deployment);
      const listed = replica.phase === "ready" && !replica.leaving;
      if (deployment) deployment.add({ ...replica, listed, site: planner.site(node) });
      else this.#put("replica", key, () => undefined);
    }
    return planner;
  }

  keep({ deployments, sites, replicas }: Pick<Effects, "deployments" | "sites" | "replicas">): void {
    for (const { name, memory } of deployments) this.#put("deployment", name, () => memory);
    for (const site of sites) {
      this.#put("node", site.name, (): StoredSite => {
        const { templates, follows, cordoned, draining } = site;
        return {
          templates: templates && [...templates],
          follows: follows.map((each) => each.deployment),
          cordoned,
          draining,
        };
      });
    }
    for (const { site, spec } of replicas) {
      this.#put("replica", `${site.name} ${spec.id}`, () => {
        const replica = site.replicas.get(spec.id);
        return replica && { ...replica, site: undefined, node: site.name };
      });
    }
  }

  #all<State>(kind: Kind): Map<string, State> {
    const sql = "SELECT name, state FROM deployment_state WHERE kind = ?";
    const rows = this.#database.all<{ name: string; state: string }>(sql, kind);
    return new Map(rows.map(({ name, state }) => [name, JSON.parse(state) as State]));
  }

  #put(kind: Kind, name: string, read: () => object | undefined): void {
    const database = this.#database;
    database.writeSoon(`deployments ${kind} ${name}`, () => {
      const state = read();
      if (state)
        database.run("INSERT OR REPLACE INTO deployment_state VALUES (?, ?, ?)", kind, name, JSON.stringify(state));
      else database.run("DELETE FROM deployment_state WHERE kind = ? AND name = ?", kind, name);
    });
  }
}
