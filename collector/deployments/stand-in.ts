import type { Orders, ReplicaReport } from "../../shared/deployments/notes.ts";

/** An agent in a simulation. What it starts is ready at once, and what it stops is gone at once. */
export class StandIn {
  readonly #templates: string[];
  #replicas: ReplicaReport["replicas"] = [];

  constructor(templates: string[]) {
    this.#templates = templates;
  }

  obey({ start, stop }: Orders): ReplicaReport {
    const started = start.map(({ spec }) => ({ spec, phase: "ready" as const, detail: "" }));
    this.#replicas = [...this.#replicas.filter(({ spec }) => !stop.includes(spec.id)), ...started];
    return { templates: this.#templates, replicas: this.#replicas, stopped: stop, follows: [] };
  }
}
