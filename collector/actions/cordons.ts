import type { CordonAction } from "../../shared/action.ts";
import type { AlertEnding } from "../../shared/alert.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Job } from "./job.ts";
import { termsOf } from "./switchboard.ts";
import { savedAs, type Save, type Saved } from "./world.ts";

export interface Cordon {
  /** The key of the alert that it answers. People share one cordon, which has none. */
  alert: string | undefined;
  by: string;
  reason: string;
  drains: boolean;
  force: boolean;
  /** Unix ms. */
  since: number;
  /** It is lifted once its alert has resolved. */
  resumes: boolean;
  ended?: AlertEnding | undefined;
}

/** An alert that is merely withdrawn does not show that the node is well. */
export function hasLapsed({ resumes, ended }: Cordon): boolean {
  return resumes && ended === "resolved";
}

/** Who has taken which nodes out of service. A node returns only when all of its cordons are lifted. */
export class Cordons {
  readonly #byNode = new Map<NodeId, Cordon[]>();
  readonly #save: Save;

  constructor(saved: Saved, save: Save) {
    this.#save = save;
    for (const [node, cordons] of savedAs<Cordon[]>(saved, "cordons")) this.#byNode.set(Number(node), cordons);
  }

  all(): Iterable<[NodeId, readonly Cordon[]]> {
    return this.#byNode;
  }

  on(node: NodeId): readonly Cordon[] {
    return this.#byNode.get(node) ?? [];
  }

  of({ node, cause }: Job): Cordon | undefined {
    return this.on(node).find(({ alert }) => alert === cause?.key);
  }

  /** A person lifts every cordon. A rule lifts its own and those of alerts that have ended, and never a person's. */
  apply(job: Job, action: CordonAction, wall: number): void {
    const { node, cause, schedule } = job;
    const own = this.of(job);
    const others = this.on(node).filter((cordon) => cordon !== own);
    if (action.type === "uncordon") {
      if (schedule)
        return this.#set(
          node,
          this.on(node).filter((cordon) => !hasLapsed(cordon)),
        );
      return this.#set(node, cause ? others.filter(({ ended }) => !ended) : []);
    }
    const { by, force } = termsOf(job);
    const reason = action.reason ?? cause?.message ?? own?.reason ?? "";
    const drains = action.type === "drain" || own?.drains === true;
    const terms = { since: own?.since ?? wall, resumes: action.resume ?? true, ended: cause?.ended };
    this.#set(node, [...others, { alert: cause?.key, by, reason, drains, force, ...terms }]);
  }

  /** Without an ending, the alert is firing again. */
  alertChanged(node: NodeId | undefined, key: string, ending: AlertEnding | undefined): void {
    const cordon = node === undefined ? undefined : this.#byNode.get(node)?.find(({ alert }) => alert === key);
    if (!cordon || cordon.ended === ending) return;
    cordon.ended = ending;
    this.#set(node!, [...this.on(node!)]);
  }

  forget(node: NodeId): void {
    if (this.#byNode.has(node)) this.#set(node, []);
  }

  #set(node: NodeId, cordons: Cordon[]): void {
    if (cordons.length > 0) this.#byNode.set(node, cordons);
    else this.#byNode.delete(node);
    this.#save(`cordons ${node}`, this.#byNode.get(node));
  }
}
