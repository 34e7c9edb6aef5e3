import type { AgentConfig } from "./config.ts";
import { defaultProbesConfig } from "../shared/probes/defaults.ts";

/** The config of an agent that has no file. It stands apart from the schema so that such an agent never loads zod. */
export const defaultAgentConfig: AgentConfig = {
  ...defaultProbesConfig,
  labels: {},
  aggregator: true,
  spool: { keep: 86_400_000, megabytes: 256 },
  services: {},
  checks: {},
  commands: {},
  allowReboot: false,
  templates: [],
  endpoints: {},
  allowPushed: { settings: true, checks: true, plugins: [], files: [], modules: false },
};
