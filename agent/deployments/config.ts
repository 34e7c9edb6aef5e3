import * as z from "zod";
import { argv, MOST_ENTRIES } from "../../shared/config/entries.ts";
import { pathFrom } from "../../shared/config/fields.ts";
import { deploymentName, templateName } from "../../shared/deployments/fields.ts";
import { programIn, type Program } from "../services/config.ts";

export interface EndpointsFile {
  template: string;
  file: string;
  reload?: Program | undefined;
}

export interface ReplicasConfig {
  /** The template units of which the collector may start and stop numbered instances. */
  templates: string[];
  /** By deployment. */
  endpoints: Record<string, EndpointsFile>;
}

/** The agent's config keys for deployments. Relative paths start at `folder`. */
export function replicasConfig(folder: string): { [Key in keyof ReplicasConfig]: z.ZodType<ReplicasConfig[Key]> } {
  const file = z
    .strictObject({
      template: pathFrom(folder).describe("The file's template"),
      file: pathFrom(folder).describe("Written from the template whenever the endpoints change"),
      reload: argv
        .transform((words) => programIn(folder, words))
        .optional()
        .describe("Run after that"),
    })
    .refine(({ template, file }) => template !== file, 'cannot have its own template as "file"');
  const isApart = (all: Record<string, EndpointsFile>): boolean =>
    new Set(Object.values(all).map((each) => each.file)).size === Object.keys(all).length;
  return {
    templates: z.array(templateName).max(MOST_ENTRIES).default([]).describe("Template units that deployments may run"),
    endpoints: z
      .record(deploymentName, file)
      .refine(isApart, 'must give each deployment a "file" of its own')
      .refine((all) => Object.keys(all).length <= MOST_ENTRIES, `must have at most ${MOST_ENTRIES} entries`)
      .default({})
      .describe("Files of ready endpoints, by deployment"),
  };
}
