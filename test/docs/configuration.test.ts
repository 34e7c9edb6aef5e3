import { expect, test } from "vitest";
import * as z from "zod";
import { configKeys } from "../../scripts/config-keys.ts";
import { configPage } from "../../scripts/config-page.ts";
import { duration } from "../../shared/config/fields.ts";

const keysOf = (shape) => configKeys(z.toJSONSchema(z.strictObject(shape), { io: "input", target: "draft-7" }));

test("docs/configuration.md is what the schemas give (-u writes it anew)", async () => {
  await expect(await configPage()).toMatchFileSnapshot("../../docs/configuration.md");
});

test("a key with no description is refused, however deep it lies", () => {
  const pools = z.record(z.string(), z.array(z.union([z.string(), z.strictObject({ from: z.string() })])));
  expect(() => keysOf({ pools: pools.describe("Pools") })).toThrow('"pools.*[].from" has no description');
  expect(() => keysOf({ port: z.int().optional().describe("Default: 22") })).toThrow('"port" has no description');
});

test("a default comes from the schema, or else from the end of the description", () => {
  const keys = keysOf({
    hold: duration.prefault("5m").describe("A wait"),
    port: z.int().optional().describe("A port. Default: 22"),
    seats: z.int().optional().describe("Seats (default: as measured)"),
    names: z.array(z.string()).default([]).describe("Names"),
    unit: z.string().describe("A unit"),
  });
  expect(keys.map(({ paths, type, fallback, meaning }) => [...paths, type, fallback, meaning])).toEqual([
    ["hold", "duration", "`5m`", "A wait"],
    ["port", "whole number", "`22`", "A port"],
    ["seats", "whole number", "as measured", "Seats"],
    ["names", "list of text", "", "Names"],
    ["unit", "text", "required", "A unit"],
  ]);
});
