import { dirname, resolve } from "node:path";
import * as z from "zod";
import { host, parsedBy } from "../shared/config/fields.ts";
import { namesIn } from "../shared/config/file-ranges.ts";
import { JsonFile } from "../shared/config/json-file.ts";
import { labelsSchema } from "../shared/config/labels.ts";
import { validate } from "../shared/config/validate.ts";
import { Refusal } from "../shared/refusal.ts";
import { COLLECTOR_PORT } from "../shared/wire/protocol.ts";
import { gateConfig, type GateConfig } from "./actions/config.ts";
import { viewConfig, type ViewConfig } from "./api/config.ts";
import { deploymentsConfig, type DeploymentsConfig } from "./deployments/config.ts";
import { checkDeployments } from "./deployments/cross-check.ts";
import { historyConfig, type HistoryConfig } from "./history/config.ts";
import { notifyConfig, type NotifyConfig } from "./notify/config.ts";
import { energyConfig, poolNodeSettings, poolsConfig, type EnergyConfig, type PoolsConfig } from "./pools/config.ts";
import { powerConfig, powerNodeSettings, type PowerConfig } from "./power/config.ts";
import { checkWorkerPools, workersConfig, type WorkersConfig } from "./queue/config.ts";
import { remoteConfig, type RemoteConfig } from "./remote/config.ts";

const nodeSettings = (folder: string) =>
  z.strictObject({
    protected: z.boolean().optional().describe("No action ever touches it"),
    aggregator: z.boolean().optional().describe("Whether it may be elected aggregator"),
    labels: labelsSchema.optional().describe("They win over the node's own"),
    ...powerNodeSettings(folder),
    ...poolNodeSettings,
  });

export type NodeSettings = z.output<ReturnType<typeof nodeSettings>>;

export interface CollectorConfig {
  timeZone: string;
  advertise?: string[] | undefined;
  port: number;
  membersPerAggregator: number;
  /** By node name. */
  nodes: ReadonlyMap<string, NodeSettings>;
  view: ViewConfig;
  history: HistoryConfig & { remote?: RemoteConfig | undefined };
  gate: GateConfig;
  notify: NotifyConfig;
  power: PowerConfig;
  pools: PoolsConfig;
  deployments: DeploymentsConfig;
  workers: WorkersConfig;
  energy: EnergyConfig;
}

function checkedTimeZone(timeZone: string): string {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw new Refusal(`"${timeZone}" is not a time zone; use a name such as Europe/Berlin or UTC`);
  }
}

/** Where ranges overlap, a later entry adds to the earlier ones and overrides them key by key. */
function byNodeName(entries: Record<string, NodeSettings>, context: z.core.$RefinementCtx): Map<string, NodeSettings> {
  const byName = new Map<string, NodeSettings>();
  for (const [range, settings] of Object.entries(entries)) {
    try {
      for (const name of namesIn(range)) {
        const before = byName.get(name);
        byName.set(
          name,
          before ? { ...before, ...settings, labels: { ...before.labels, ...settings.labels } } : settings,
        );
      }
    } catch (error) {
      context.addIssue({ code: "custom", path: [range], message: (error as Refusal).message });
    }
  }
  return byName;
}

/** `folder` is the file's own, against which its paths are resolved. */
export function collectorConfigSchema(folder: string): z.ZodType<CollectorConfig> {
  const fields = z.strictObject({
    $schema: z.string().optional().describe("For editors: the path of schemas/collector.json"),
    timeZone: z
      .string()
      .transform(parsedBy(checkedTimeZone))
      .default(() => new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC")
      .describe("For timetables and maintenance windows. Default: this machine's."),
    advertise: z.array(host).min(1).max(8).optional().describe("The names or addresses that join tokens give agents"),
    port: z.int().min(1).max(65_535).default(COLLECTOR_PORT).describe("Where agents connect"),
    membersPerAggregator: z.int().min(1).max(1000).default(500).describe("A larger domain gets several aggregators"),
    nodes: z
      .record(z.string(), nodeSettings(folder))
      .transform(byNodeName)
      .prefault({})
      .describe("Settings by host range"),
    view: viewConfig(folder).describe("The live view and the API"),
    history: historyConfig
      .unwrap()
      .safeExtend({
        remote: remoteConfig(folder).optional().describe("A Prometheus-compatible store for all readings"),
      })
      .prefault({})
      .describe("Where readings are kept, and for how long"),
    gate: gateConfig.describe("What every action must pass"),
    notify: notifyConfig(folder).describe("Who is told of alerts"),
    power: powerConfig(folder).describe("How nodes are switched on and off"),
    pools: poolsConfig(folder),
    deployments: deploymentsConfig,
    workers: workersConfig,
    energy: energyConfig.describe("What energy costs, for reports"),
  });
  return fields.superRefine(checkDeployments).superRefine(checkWorkerPools);
}

export function readCollectorConfig(file: string | undefined): CollectorConfig {
  if (file === undefined) return collectorConfigSchema(".").parse({});
  return validate(JsonFile.read(file), collectorConfigSchema(dirname(resolve(file))));
}
