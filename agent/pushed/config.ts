import * as z from "zod";
import { pathFrom } from "../../shared/config/fields.ts";

/** What a node lets the collector push. */
export interface Allowance {
  settings: boolean;
  checks: boolean;
  plugins: string[];
  files: string[];
  modules: boolean;
}

export function allowanceConfig(folder: string): z.ZodType<Allowance> {
  const paths = z.array(pathFrom(folder)).max(100).default([]);
  return z
    .strictObject({
      settings: z.boolean().default(true).describe("Probe settings"),
      checks: z.boolean().default(true).describe("Checks. Those that run code or read files also need the keys below."),
      plugins: paths.describe("Programs, and folders of programs, that a pushed check may run with any arguments"),
      files: paths.describe("Files and folders that a pushed check may read"),
      modules: z.boolean().default(false).describe("Probe modules"),
    })
    .prefault({})
    .describe("What the collector may push to this node");
}
