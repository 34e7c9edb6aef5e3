import { EventEmitter, once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { messageOf, Refusal } from "../../../shared/refusal.ts";
import { ApiRefusal, type Api, type Versioned } from "./api.ts";

/** Over three times the pods of the largest cluster that Kubernetes supports. */
const MOST_OBJECTS = 500_000;
const PAUSE_MS = { least: 1000, most: 30_000 };
const GONE = 410;

export interface Kind<Raw, Kept> {
  path: string;
  query?: Record<string, string>;
  /** Takes the little that is needed from an object. */
  keep(raw: Raw): Kept;
}

const keyOf = ({ metadata: { namespace, name } }: Versioned): string => (namespace ? `${namespace}/${name}` : name);

/** A copy of all objects of one kind: listed once, and then kept up to date by a watch. */
export class Mirror<Raw extends Versioned, Kept> extends EventEmitter<{
  change: [now?: Kept, before?: Kept];
  tried: [];
}> {
  #objects = new Map<string, Kept>();
  /** The versions that were `put`, until the watch has caught up with them. */
  readonly #ahead = new Map<string, bigint>();
  readonly #api: Api;
  readonly #kind: Kind<Raw, Kept>;
  #isListed = false;
  #fault: string | undefined;

  constructor(api: Api, kind: Kind<Raw, Kept>) {
    super();
    this.#api = api;
    this.#kind = kind;
  }

  /** Rejects unless the copy is whole and being kept up to date. */
  async read(signal: AbortSignal): Promise<Kept[]> {
    if (!this.#isListed && this.#fault === undefined) await once(this, "tried", { signal });
    if (this.#fault !== undefined) throw new Refusal(this.#fault);
    return [...this.#objects.values()];
  }

  /** Takes in the answer to a change, so that the next survey shows it however far behind the watch is. */
  put(raw: Raw): void {
    this.#objects.set(keyOf(raw), this.#kind.keep(raw));
    this.#ahead.set(keyOf(raw), BigInt(raw.metadata.resourceVersion));
  }

  async follow(stop: AbortSignal): Promise<void> {
    let version: string | undefined;
    let pauseMs = PAUSE_MS.least;
    let failures = 0;
    while (!stop.aborted) {
      const began = performance.now();
      try {
        version ??= await this.#list(stop);
        const query = { ...this.#kind.query, resourceVersion: version };
        for await (const { type, object } of this.#api.watch<Raw>(this.#kind.path, query, stop)) {
          version = object.metadata.resourceVersion;
          failures = 0;
          if (type !== "BOOKMARK") this.#change(object, type === "DELETED");
        }
        [pauseMs, failures] = [PAUSE_MS.least, 0];
      } catch (error) {
        const isExpired = error instanceof ApiRefusal && error.status === GONE;
        // One broken connection or expired version is routine, and is mended before anybody is told.
        if (++failures > 1 || !this.#isListed) {
          this.#fault = messageOf(error);
          this.emit("tried");
          pauseMs = Math.min(2 * pauseMs, PAUSE_MS.most);
        }
        if (isExpired || this.#fault !== undefined) version = undefined;
      }
      const left = began + pauseMs - performance.now();
      await setTimeout(Math.max(0, left), undefined, { signal: stop, ref: false }).catch(() => {});
    }
  }

  async #list(stop: AbortSignal): Promise<string> {
    const objects = new Map<string, Kept>();
    const version = await this.#api.list<Raw>(this.#kind.path, this.#kind.query ?? {}, stop, (raw) => {
      this.#set(objects, raw);
    });
    for (const [key, ahead] of this.#ahead) {
      if (ahead > BigInt(version) && this.#objects.has(key)) objects.set(key, this.#objects.get(key)!);
      else this.#ahead.delete(key);
    }
    [this.#objects, this.#isListed, this.#fault] = [objects, true, undefined];
    this.emit("tried");
    return version;
  }

  #set(objects: Map<string, Kept>, raw: Raw): void {
    objects.set(keyOf(raw), this.#kind.keep(raw));
    if (objects.size > MOST_OBJECTS) throw new Refusal(`${this.#kind.path} has over ${MOST_OBJECTS} objects`);
  }

  #change(raw: Raw, isGone: boolean): void {
    const key = keyOf(raw);
    const ahead = this.#ahead.get(key);
    if (ahead !== undefined && BigInt(raw.metadata.resourceVersion) < ahead) return;
    this.#ahead.delete(key);
    const before = this.#objects.get(key);
    if (isGone) this.#objects.delete(key);
    else this.#set(this.#objects, raw);
    this.emit("change", this.#objects.get(key), before);
  }
}
