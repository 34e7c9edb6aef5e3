import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { agentConfigSchema } from "../agent/config.ts";
import { ruleTestSchema } from "../cli/rules/test-schema.ts";
import { collectorConfigSchema } from "../collector/config.ts";
import { pushFileSchema } from "../collector/pushed/file.ts";
import { definitionsSchema, ruleSchema } from "../shared/rules/schema.ts";

const files = {
  rule: ["Wakeherd rules", z.union([ruleSchema, z.array(z.union([ruleSchema, definitionsSchema]))])],
  "rule-test": ["Wakeherd rule tests", ruleTestSchema],
  agent: ["Wakeherd agent config", agentConfigSchema(".")],
  collector: ["Wakeherd collector config", collectorConfigSchema(".")],
  push: ["Wakeherd pushed settings and checks", pushFileSchema],
} as const;

/** Writes the JSON Schemas by which editors complete Wakeherd's files. */
export function writeSchemas(folder = "schemas"): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, [title, schema]] of Object.entries(files)) {
    // Draft 7 is what editors support best. The two `allow` keys tell them that comments and trailing commas are fine.
    const body = z.toJSONSchema(schema, { io: "input", target: "draft-7" });
    const json = { title, allowComments: true, allowTrailingCommas: true, ...body };
    writeFileSync(join(folder, `${name}.json`), `${JSON.stringify(json, null, 2)}\n`);
  }
}
