import { build } from "esbuild";
import { expect, test } from "vitest";

test("the evaluator needs neither zod nor the collector, so an agent can carry it", async () => {
  const options = { bundle: true, write: false, metafile: true, platform: "node" };
  const { metafile } = await build({ entryPoints: ["shared/rules/evaluator.ts"], ...options });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContainEqual(expect.stringContaining("json-rules-engine"));
  expect(inputs.filter((file) => /\/zod\/|^collector\/|jsonc-parser/.test(file))).toEqual([]);
});
