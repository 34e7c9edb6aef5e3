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

/** A file's JSON Schema, of what is written in it and not of what that is read as. */
export function jsonSchemaOf(name: keyof typeof files): z.core.JSONSchema.JSONSchema {
  // Draft 7 is what editors support best.
  return z.toJSONSchema(files[name][1], { io: "input", target: "draft-7" });
}

/** Writes the JSON Schemas by which editors complete Wakeherd's files. */
export function writeSchemas(folder = "schemas"): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, [title]] of Object.entries(files)) {
    const body = jsonSchemaOf(name as keyof typeof files);
    // The two `allow` keys tell editors that comments and trailing commas are fine.
    const json = { title, allowComments: true, allowTrailingCommas: true, ...body };
    writeFileSync(join(folder, `${name}.json`), `${JSON.stringify(json, null, 2)}\n`);
  }
}
