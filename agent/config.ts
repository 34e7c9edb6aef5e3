import { dirname, resolve } from "node:path";
import * as z from "zod";
import { duration, host } from "../shared/config/fields.ts";
import { JsonFile } from "../shared/config/json-file.ts";
import { labelsSchema } from "../shared/config/labels.ts";
import { validate } from "../shared/config/validate.ts";
import { formatDuration } from "../shared/duration.ts";
import { jobsAllowance } from "../shared/jobs/config.ts";
import type { JobsAllowance } from "../shared/jobs/notes.ts";
import { defaultAgentConfig } from "./defaults.ts";
import { replicasConfig, type ReplicasConfig } from "./deployments/config.ts";
import { probesConfig, type ProbesConfig } from "../shared/probes/config.ts";
import { allowanceConfig, type Allowance } from "./pushed/config.ts";
import { checkServiceNames, servicesConfig, type ServicesConfig } from "./services/config.ts";

export interface AgentConfig extends ProbesConfig, ServicesConfig, ReplicasConfig {
  labels: Record<string, string>;
  aggregator: boolean;
  collector?: string | undefined;
  spool: { keep: number; megabytes: number };
  allowPushed: Allowance;
  jobs?: JobsAllowance | undefined;
}

/** `folder` is the file's own, against which its paths are resolved. */
export function agentConfigSchema(folder: string): z.ZodType<AgentConfig> {
  const { spool } = defaultAgentConfig;
  return z
    .strictObject({
      $schema: z.string().optional().describe("For editors: the path of schemas/agent.json"),
      labels: labelsSchema.default({}).describe("The node's own labels, by which rules and commands select it"),
      aggregator: z.boolean().default(true).describe("Whether this node may be elected aggregator"),
      collector: host.optional().describe("The collector's name or address, if it has moved since this node joined"),
      spool: z
        .strictObject({
          keep: duration.prefault(formatDuration(spool.keep)).describe("How long an outage the spool bridges"),
          megabytes: z.number().min(1).default(spool.megabytes).describe("The most disk that it takes"),
        })
        .prefault({})
        .describe("Readings that wait on disk for the collector"),
      ...probesConfig,
      ...servicesConfig(folder),
      ...replicasConfig(folder),
      allowPushed: allowanceConfig(folder),
      jobs: jobsAllowance.optional(),
    })
    .superRefine(checkServiceNames);
}

export function readAgentConfig(file: string): AgentConfig {
  return validate(JsonFile.read(file), agentConfigSchema(dirname(resolve(file))));
}
