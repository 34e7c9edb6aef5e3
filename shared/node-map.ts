import type { NodeId } from "./node.ts";

/** A map for the way that every frame takes. Ids are small whole numbers, so an array finds one with fewer cache misses. */
export class NodeMap<Value> extends Map<NodeId, Value> {
  readonly #byId: (Value | undefined)[] = [];

  override get(node: NodeId): Value | undefined {
    return this.#byId[node];
  }

  override set(node: NodeId, value: Value): this {
    this.#byId[node] = value;
    return super.set(node, value);
  }

  override delete(node: NodeId): boolean {
    if (!super.delete(node)) return false;
    this.#byId[node] = undefined;
    return true;
  }

  override clear(): void {
    this.#byId.length = 0;
    super.clear();
  }
}
