import fc from "fast-check";
import { expect, test } from "vitest";
import { NodeMap } from "../../shared/node-map.ts";

const IDS = [0, 1, 2, 3, 70_000, 2 ** 40, NaN];
const step = fc.tuple(fc.constantFrom("set", "set", "delete", "clear"), fc.constantFrom(...IDS.slice(0, 5)), fc.nat());

test("it behaves as a Map does", () => {
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const [ours, model] = [new NodeMap(), new Map()];
      const seen = (map) => [[...map], IDS.map((id) => map.get(id))];
      for (const [method, id, value] of steps) {
        for (const map of [ours, model]) map[method](id, value);
        expect(seen(ours)).toEqual(seen(model));
      }
    }),
    { seed: 1 },
  );
});
