import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { batchOf, parcelsIn } from "../../shared/wire/batch.ts";
import { Batch } from "../../shared/wire/generated/wire.js";

test.each([
  ["a few bytes", () => Buffer.alloc(20), false],
  ["noise", () => randomBytes(1000), false],
  ["the readings of idle machines", () => Buffer.alloc(1000, 4), true],
])("a batch of %s arrives whole, and is deflated only if that saves packets", (_, next, isDeflated) => {
  const parcels = Array.from({ length: 25 }, (__, index) => ({ slot: index + 1, node: index + 7, message: next() }));
  const batch = Batch.decode(Batch.encode(batchOf(3, parcels)).finish());
  expect([batch.epoch, batch.deflated.length > 0, batch.plain.length > 0]).toEqual([3, isDeflated, !isDeflated]);
  expect(parcelsIn(batch)).toMatchObject(parcels);
});
