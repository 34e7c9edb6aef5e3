import type { EndpointList, ReplicaReport } from "../../shared/deployments/notes.ts";
import type { Log } from "../../shared/log.ts";
import type { DeploymentOrder } from "../effectors/deployments.ts";
import type { Outcome } from "../effectors/outcome.ts";

const RETRY_MS = 5000;

interface Parts {
  effect(order: DeploymentOrder): Promise<Outcome>;
  changed(): void;
  log: Log;
}

/** Has endpoints written and reloaded, one list at a time. A list that is overtaken meanwhile is passed over. */
export class EndpointFiles {
  readonly #parts: Parts;
  readonly #states: Map<string, ReplicaReport["follows"][number] & { wanted?: EndpointList }>;
  #isBusy = false;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(deployments: readonly string[], parts: Parts) {
    this.#parts = parts;
    this.#states = new Map(deployments.map((deployment) => [deployment, { deployment, edition: 0 }]));
  }

  publish(list: EndpointList): void {
    const state = this.#states.get(list.deployment);
    if (!state || state.wanted?.edition === list.edition) return;
    state.wanted = list;
    void this.#work();
  }

  report(): ReplicaReport["follows"] {
    return [...this.#states.values()].map(({ deployment, edition, fault }) => ({ deployment, edition, fault }));
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#retry);
  }

  async #work(): Promise<void> {
    if (this.#isBusy || this.#closed) return;
    this.#isBusy = true;
    clearTimeout(this.#retry);
    const tried = new Set<EndpointList>();
    for (const state of this.#states.values()) {
      const { wanted, deployment } = state;
      if (!wanted || wanted.edition === state.edition) continue;
      tried.add(wanted);
      const { status, reason } = await this.#parts.effect({ publish: deployment, endpoints: wanted.endpoints });
      state.fault = status === "done" ? undefined : reason;
      if (state.fault) this.#parts.log.warn(`the endpoints of ${deployment} are out of date: ${reason}`);
      else state.edition = wanted.edition;
      this.#parts.changed();
    }
    this.#isBusy = false;
    const behind = [...this.#states.values()].filter(({ wanted, edition }) => wanted && wanted.edition !== edition);
    if (behind.length === 0) return;
    const hasNews = behind.some(({ wanted }) => !tried.has(wanted!));
    this.#retry = setTimeout(() => void this.#work(), hasNews ? 0 : RETRY_MS).unref();
  }
}
