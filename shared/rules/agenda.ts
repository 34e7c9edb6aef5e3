import type { NodeWaker } from "./node-subject.ts";
import type { LoadedRule, Profile, Use } from "./profile.ts";

/** The instances of a rule that need judging; `null` is all of them. */
type Instances = Set<string> | null;

/** The rules that one frame has woken. They are judged once all of its samples are in, and each only once. */
export class Agenda implements NodeWaker {
  readonly #woken = new Map<LoadedRule, Instances>();

  get isEmpty(): boolean {
    return this.#woken.size === 0;
  }

  wake({ loaded, instance: named }: Use, instance: string): void {
    if (named !== undefined) return this.wakeRule(loaded);
    const instances = this.#woken.get(loaded);
    if (instances === undefined) this.#woken.set(loaded, new Set([instance]));
    else instances?.add(instance);
  }

  wakeRule(loaded: LoadedRule): void {
    this.#woken.set(loaded, null);
  }

  wakeProbe(probe: string, profile: Profile): void {
    for (const { loaded } of profile.usesOf(probe)) this.wakeRule(loaded);
  }

  /** Empties it, and gives what it held by priority. */
  take(): [LoadedRule, Instances][] {
    const woken = [...this.#woken];
    this.#woken.clear();
    return woken.length > 1 ? woken.sort((a, b) => a[0].order - b[0].order) : woken;
  }
}
