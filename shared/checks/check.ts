// What a check's config becomes once it is read. It stands apart from the schema, so that an agent never loads zod.

export interface Trust {
  caFile?: string;
  verifyCertificate?: boolean;
}

export interface Endpoint {
  host: string;
  port: number;
}

export interface Request extends Trust {
  url: URL;
  headers?: Record<string, string>;
}

/** Which of a source's metrics are taken. In a pattern, `*` stands for any text. */
export interface MetricChoice {
  keep: string[];
  drop: string[];
  maxSeries: number;
}

export interface HttpTarget extends Request {
  kind: "http";
  /** Without it, 200 to 399 pass. */
  status?: number[];
  body?: string;
}

export interface TlsTarget extends Endpoint, Trust {
  kind: "tls";
  serverName?: string;
}

export interface PluginTarget extends MetricChoice {
  kind: "plugin";
  argv: string[];
  folder: string;
}

export interface ScrapeTarget extends Request, MetricChoice {
  kind: "scrape";
}

export interface TextfileTarget extends MetricChoice {
  kind: "textfile";
  path: string;
  /** Without it, a file never goes stale. */
  maxAgeMs?: number;
}

export interface ModuleTarget extends MetricChoice {
  kind: "module";
  /** Where its code lies: on the node, or on the collector if that has delivered `code`. */
  path: string;
  code?: string;
  options: unknown;
  /** What it may read besides the kernel's files. */
  files: string[];
}

export type Target =
  | HttpTarget
  | (Endpoint & { kind: "tcp" })
  | TlsTarget
  | { kind: "certificate"; path: string }
  | PluginTarget
  | ScrapeTarget
  | TextfileTarget
  | ModuleTarget;

export interface CheckConfig {
  target: Target;
  everyMs: number;
  timeoutMs: number;
  maxLatencyMs?: number;
  /** How many failures in a row make it false. */
  failures: number;
  service?: string;
}

export const MOST_MODULE_BYTES = 512 * 1024;
/** Of all the checks of a node together. A counter takes a second one for its rate. */
export const MOST_METRIC_SERIES = 8000;

/** Mends checks that have been through JSON, which turns a URL into text. */
export function reviveChecks(checks: Record<string, CheckConfig>): void {
  for (const { target } of Object.values(checks)) if ("url" in target) target.url = new URL(target.url);
}
