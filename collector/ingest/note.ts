import { excessIn } from "../../shared/config/json-size.ts";

/** The largest, such as that on a node's 200 replicas, have a few thousand. */
const MOST_VALUES = 100_000;

/** Reads what an agent tells one of the collector's subjects, which then checks each value. */
export function noteIn(json: string): unknown {
  const excess = excessIn(json, MOST_VALUES);
  if (excess) throw new RangeError(`its note is refused: ${excess.cause}`);
  return JSON.parse(json);
}
