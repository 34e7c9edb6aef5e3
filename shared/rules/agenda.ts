import type { NodeWaker } from "./node-subject.ts";
import type { Profile } from "./profile.ts";
import type { LoadedRule, Use } from "./wiring.ts";

export interface Item {
  readonly loaded: LoadedRule;
  /** The instances that need judging; `undefined` is all of them. */
  instances: Set<string> | undefined;
}

/** The rules that one frame has woken. They are judged once all of its samples are in, and each only once. */
export class Agenda implements NodeWaker {
  #items: Item[] = [];
  readonly #byOrder: (Item | undefined)[] = [];

  get isEmpty(): boolean {
    return this.#items.length === 0;
  }

  wake({ loaded, instance: named }: Use, instance: string): void {
    const item = this.#byOrder[loaded.order];
    if (named !== undefined) this.wakeRule(loaded);
    else if (item) item.instances?.add(instance);
    else this.#items.push((this.#byOrder[loaded.order] = { loaded, instances: new Set<string>().add(instance) }));
  }

  wakeRule(loaded: LoadedRule): void {
    const item = this.#byOrder[loaded.order];
    if (item) item.instances = undefined;
    else this.#items.push((this.#byOrder[loaded.order] = { loaded, instances: undefined }));
  }

  wakeProbe(probe: string, profile: Profile): void {
    for (const { loaded } of profile.usesOf(probe)) this.wakeRule(loaded);
  }

  /** Empties it, and gives what it held by priority. */
  take(): Item[] {
    const items = this.#items;
    this.#items = [];
    for (const { loaded } of items) this.#byOrder[loaded.order] = undefined;
    return items.length > 1 ? items.sort((a, b) => a.loaded.order - b.loaded.order) : items;
  }
}
