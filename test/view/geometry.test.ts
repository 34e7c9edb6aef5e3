import fc from "fast-check";
import { expect, test } from "vitest";
import { cellAt, cellBeside, cornerOf, layOut } from "../../collector/web/fleet/map/layout.ts";
import { Places } from "../../collector/web/fleet/places.ts";
import { moved, rangeOf } from "../../collector/web/node/range.ts";

const groupsOf = (max) => fc.array(fc.record({ size: fc.integer({ min: 1, max }) }), { minLength: 1, maxLength: 8 });
const NOW = Date.UTC(2027, 0, 1);

test("rows and the headings of their groups fill the table's places, each once", () => {
  fc.assert(
    fc.property(groupsOf(5), (groups) => {
      const places = new Places(groups);
      let index = 0;
      const taken = groups.flatMap(({ size }, group) => [
        places.ofHeading(group),
        ...Array.from({ length: size }, () => places.ofItem(index++)),
      ]);
      expect(taken).toEqual([...taken.keys()]);
      expect(groups.map((_, group) => places.headingsBefore(places.ofHeading(group)))).toEqual([...groups.keys()]);
    }),
    { seed: 1 },
  );
});

test("a click finds the cell that is drawn there, and the arrow keys reach the next line", () => {
  fc.assert(
    fc.property(groupsOf(600), fc.integer({ min: 300, max: 1500 }), fc.nat(), (groups, room, pick) => {
      const count = groups.reduce((sum, { size }) => sum + size, 0);
      const [layout, cell] = [layOut(count, groups, room), pick % count];
      const [x, y] = cornerOf(layout, cell);
      expect([cellAt(layout, x + 1, y + 1), cellAt(layout, x + 1, 1)]).toEqual([cell, undefined]);
      const below = cellBeside(layout, cell, 1);
      expect(below === cell).toBe(y + layout.height === layout.total);
      expect(cornerOf(layout, below === cell ? cell : cellBeside(layout, below, -1))[1]).toBe(y);
    }),
    { seed: 1 },
  );
});

test.each([
  [{}, 300_000, 0],
  [{ range: "soon" }, 300_000, 0],
  [{ from: `${NOW}`, to: `${NOW - 1}` }, 300_000, 0],
  [{ range: "1ms" }, 10_000, 0],
  [{ range: "24h" }, 86_400_000, 300_000],
  [{ range: "30000d" }, 3650 * 86_400_000, 7 * 86_400_000],
])("the address %o shows %d ms in steps of %d", (params, spanMs, stepMs) => {
  expect(rangeOf(params)).toEqual({ spanMs, stepMs, end: undefined });
});

test("a range that is moved back stands still, and follows the present again once it reaches it", () => {
  const earlier = rangeOf(moved(rangeOf({ range: "1h" }), NOW, 1, -0.5));
  expect(earlier).toMatchObject({ spanMs: 3_600_000, end: NOW - 1_800_000 });
  expect(rangeOf(moved(earlier, NOW, 0.5))).toMatchObject({ spanMs: 1_800_000, end: NOW - 2_700_000 });
  expect([moved(earlier, NOW, 1, 0.5).range, moved(earlier, NOW, 2).range]).toEqual(["1h", "2h"]);
});
