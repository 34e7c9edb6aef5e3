import type { NodeWaker } from "./node-subject.ts";
import type { Profile } from "./profile.ts";
import type { LoadedRule, Use } from "./wiring.ts";

export interface Item {
  readonly loaded: LoadedRule;
  /** Whether every present instance needs judging, and which do in any case. */
  all: boolean;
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
    if (named === undefined) (this.#itemOf(loaded).instances ??= new Set()).add(instance);
    else this.wakeRule(loaded);
  }

  wakeRule(loaded: LoadedRule): void {
    this.#itemOf(loaded).all = true;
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

  #itemOf(loaded: LoadedRule): Item {
    let item = this.#byOrder[loaded.order];
    if (!item) this.#items.push((item = this.#byOrder[loaded.order] = { loaded, all: false, instances: undefined }));
    return item;
  }
}
