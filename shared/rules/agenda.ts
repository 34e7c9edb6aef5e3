import type { NodeWaker } from "./node-subject.ts";
import type { Profile } from "./profile.ts";
import type { LoadedRule, Use } from "./wiring.ts";

export interface Item {
  readonly loaded: LoadedRule;
  /** Whether every present instance needs judging, and which do in any case. */
  all: boolean;
  instances: string[] | undefined;
}

function followsLast({ loaded }: Item, index: number, items: readonly Item[]): boolean {
  return index === 0 || items[index - 1]!.loaded.order < loaded.order;
}

/** The rules that one frame has woken. They are judged once all of its samples are in, and each only once. */
export class Agenda implements NodeWaker {
  #items: Item[] = [];
  readonly #byOrder: (Item | undefined)[] = [];

  get isEmpty(): boolean {
    return this.#items.length === 0;
  }

  wake({ loaded, instance: named }: Use, instance: string): void {
    const item = this.#itemOf(loaded);
    if (named !== undefined) item.all = true;
    else if (item.instances) item.instances.push(instance);
    else item.instances = [instance];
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
    for (const item of items) {
      this.#byOrder[item.loaded.order] = undefined;
      if (item.instances && item.instances.length > 1) item.instances = [...new Set(item.instances)];
    }
    return items.every(followsLast) ? items : items.sort((a, b) => a.loaded.order - b.loaded.order);
  }

  #itemOf(loaded: LoadedRule): Item {
    let item = this.#byOrder[loaded.order];
    if (!item) this.#items.push((item = this.#byOrder[loaded.order] = { loaded, all: false, instances: undefined }));
    return item;
  }
}
