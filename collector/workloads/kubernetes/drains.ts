import { Refusal } from "../../../shared/refusal.ts";
import { ApiRefusal, type Api } from "./api.ts";
import { CORDON_NOTE, FIELD_MANAGER, NODES, PODS, UNFINISHED, type RawNode } from "./kinds.ts";
import type { Pod, RawPod } from "./pod.ts";

const [NOT_FOUND, CONFLICT] = [404, 409];
const MOST_TRIES = 5;

/** An eviction that the server would not allow. */
export interface Refused {
  uid: string;
  reason: string;
}

/** Cordons and evictions. Each rests on what the server says now, and never on the mirror. Names are the cluster's. */
export class Drains {
  /** By node, the eviction that was last refused. */
  readonly refusals = new Map<string, Refused>();
  /** By node and DaemonSet, the pod that was evicted. A cordon does not keep its successor away, so that one stays. */
  readonly #daemons = new Map<string, Map<string | undefined, string>>();
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  isDue({ node, owner, uid }: Pod): boolean {
    return (this.#daemons.get(node!)?.get(owner) ?? uid) === uid;
  }

  node(name: string, signal: AbortSignal): Promise<RawNode> {
    return this.#api.call(`${NODES.path}/${name}`, {}, signal);
  }

  async podsOn(name: string, signal: AbortSignal): Promise<Pod[]> {
    const pods: Pod[] = [];
    const fieldSelector = `spec.nodeName=${name},${UNFINISHED}`;
    await this.#api.list<RawPod>(PODS.path, { fieldSelector }, signal, (raw) => pods.push(PODS.keep(raw)));
    return pods;
  }

  /** Cordons with a reason, or uncordons without one. Somebody else's cordon is left as it is, even in a race. */
  async setCordon(name: string, reason: string | undefined, signal: AbortSignal): Promise<RawNode> {
    for (let tries = 1; ; tries++) {
      const raw = await this.node(name, signal);
      if (NODES.keep(raw).state !== (reason === undefined ? "disabled" : "enabled")) return raw;
      this.refusals.delete(name);
      this.#daemons.delete(name);
      const body = {
        metadata: {
          resourceVersion: raw.metadata.resourceVersion,
          annotations: { [CORDON_NOTE]: reason?.slice(0, 500) ?? null },
        },
        spec: { unschedulable: reason === undefined ? null : true },
      };
      try {
        return await this.#api.call(
          `${NODES.path}/${name}`,
          { method: "PATCH", query: { fieldManager: FIELD_MANAGER }, body },
          signal,
        );
      } catch (error) {
        if (!(error instanceof ApiRefusal) || error.status !== CONFLICT || tries === MOST_TRIES) throw error;
      }
    }
  }

  /** Asks to evict each pod that may move. The server weighs the budgets. DaemonSets serve the others, so they go last. */
  async drain(name: string, signal: AbortSignal): Promise<void> {
    if (NODES.keep(await this.node(name, signal)).state === "enabled") throw new Refusal("it is no longer cordoned");
    const pods = await this.podsOn(name, signal);
    const guests = pods.filter(({ isResident }) => !isResident);
    const leaving = guests.length > 0 ? guests : pods.filter((pod) => pod.wantsEviction && this.isDue(pod));
    let refusal: Refused | undefined;
    for (const pod of leaving.filter(({ pin, isEnding }) => !pin && !isEnding)) {
      const reason = await this.#evict(pod, signal);
      if (reason) refusal ??= { uid: pod.uid, reason };
      else if (pod.isResident) this.#daemons.set(name, new Map(this.#daemons.get(name)).set(pod.owner, pod.uid));
    }
    if (refusal) this.refusals.set(name, refusal);
    else this.refusals.delete(name);
  }

  /** Gives the reason if a budget or a webhook objects. */
  async #evict({ name: whole, namespace, uid }: Pod, signal: AbortSignal): Promise<string | undefined> {
    const name = whole.slice(namespace.length + 1);
    // A StatefulSet's next pod has the same name, on another node.
    const body = {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name, namespace },
      deleteOptions: { preconditions: { uid } },
    };
    try {
      await this.#api.call(`/api/v1/namespaces/${namespace}/pods/${name}/eviction`, { method: "POST", body }, signal);
    } catch (error) {
      if (!(error instanceof ApiRefusal) || error.status === 401) throw error;
      if (error.status !== NOT_FOUND && error.status !== CONFLICT)
        return `the eviction of ${whole} is refused: ${error.message}`;
    }
    return undefined;
  }
}
