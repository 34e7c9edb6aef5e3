import { createHmac } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MacKey } from "../../shared/wire/mac.ts";

const key = fc.uint8Array({ maxLength: 64 });
const message = fc.oneof(
  fc.uint8Array({ maxLength: 300, size: "max" }),
  fc.uint8Array({ minLength: 4025, maxLength: 4040 }),
);

test("a MAC is the first half of Node's own HMAC-SHA-256, and no other matches", () => {
  const property = fc.property(key, message, fc.nat(127), (secret, bytes, bit) => {
    const expected = createHmac("sha256", secret).update(bytes).digest().subarray(0, 16);
    const macKey = new MacKey(secret);
    expect(macKey.macOf(bytes)).toEqual(expected);
    expect(macKey.matches(bytes, expected)).toBe(true);
    expected[bit >> 3] ^= 1 << (bit & 7);
    expect(macKey.matches(bytes, expected)).toBe(false);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
