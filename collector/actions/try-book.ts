import type { NodeId } from "../../shared/node.ts";
import { recentTries } from "../../shared/tries.ts";
import { savedAs, type Save, type Saved } from "./world.ts";

/** When each target on each node was tried. It belongs to the target, so that all rules and episodes share it. */
export class TryBook {
  readonly #tries: Map<string, number[]>;
  readonly #save: Save;

  constructor(saved: Saved, save: Save, now: number) {
    this.#tries = new Map(savedAs<number[]>(saved, "tries"));
    this.#save = save;
    for (const [key, tries] of this.#tries) this.#set(key, recentTries(tries, now));
  }

  of(node: NodeId, target: string, now: number): number[] {
    return recentTries(this.#tries.get(`${node} ${target}`) ?? [], now);
  }

  add(node: NodeId, target: string, time: number, now: number): void {
    this.#set(`${node} ${target}`, recentTries([...this.of(node, target, now), time], now));
  }

  #set(key: string, tries: number[]): void {
    if (tries.length > 0) this.#tries.set(key, tries);
    else this.#tries.delete(key);
    this.#save(`tries ${key}`, this.#tries.get(key));
  }
}
