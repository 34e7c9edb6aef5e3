import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { PAGE_BYTES, PagedBytes } from "../../collector/ingest/paged-bytes.ts";
import { ByteWriter } from "../../shared/wire/bytes.ts";

const nearAPage = fc.integer({ min: PAGE_BYTES - 12, max: PAGE_BYTES + 2 });
const step = fc.record({
  which: fc.nat(2),
  action: fc.constantFrom("raw", "delimited", "delimited", "release"),
  length: fc.oneof(fc.nat(10), nearAPage, fc.nat(5 * PAGE_BYTES)),
});

test("several that share pages each hold just what a plain writer does, wherever a page ends", () => {
  const pair = () => ({ paged: new PagedBytes(), plain: new ByteWriter() });
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 40, size: "max" }), (steps) => {
    const pairs = [pair(), pair(), pair()];
    for (const [number, { which, action, length }] of steps.entries()) {
      if (action === "release") {
        pairs[which].paged.release();
        pairs[which] = pair();
      } else {
        const bytes = Buffer.alloc(length, `step ${number}.`);
        for (const writer of Object.values(pairs[which])) writer[action](bytes);
      }
    }
    for (const { paged, plain } of pairs) {
      expect([paged.length, paged.copy().equals(plain.view())]).toEqual([plain.length, true]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("released pages serve the next, so a steady flow allocates none", () => {
  const bytes = Buffer.alloc(PAGE_BYTES - 3);
  const pass = () => {
    const paged = new PagedBytes();
    for (let frame = 0; frame < 50; frame++) paged.delimited(bytes);
    paged.release();
  };
  pass();
  const allocate = vi.spyOn(Buffer, "allocUnsafeSlow");
  for (let round = 0; round < 100; round++) pass();
  expect(allocate).not.toHaveBeenCalled();
  allocate.mockRestore();
});
