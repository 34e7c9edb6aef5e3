import * as z from "zod";
import { argv, argvFrom, entryName, faultAt, timeSpan } from "../config/entries.ts";
import { duration, parsedBy, pathFrom } from "../config/fields.ts";
import { parseDuration } from "../duration.ts";
import { MOST_METRIC_SERIES, type CheckConfig, type Endpoint, type Target } from "./check.ts";

const TRUST = ["caFile", "verifyCertificate"];
const CHOICE = ["keep", "drop", "maxSeries"];

/** By the key that makes a check of that kind: its default pace, and the other keys that only some kinds take. */
const KINDS: Record<Target["kind"], { every: string; timeout: string; keys: string[] }> = {
  http: { every: "5s", timeout: "3s", keys: ["status", "body", "headers", ...TRUST] },
  tcp: { every: "5s", timeout: "3s", keys: [] },
  tls: { every: "1m", timeout: "10s", keys: ["serverName", ...TRUST] },
  certificate: { every: "1m", timeout: "10s", keys: [] },
  // Plugins give up by themselves after 10 s, and then say more than that they were killed.
  plugin: { every: "1m", timeout: "30s", keys: CHOICE },
  scrape: { every: "15s", timeout: "10s", keys: ["headers", ...TRUST, ...CHOICE] },
  textfile: { every: "15s", timeout: "10s", keys: ["maxAge", ...CHOICE] },
  module: { every: "15s", timeout: "10s", keys: ["options", "files", ...CHOICE] },
};
const KIND_NAMES = Object.keys(KINDS) as Target["kind"][];
/** Long enough for a daily job, also on the day that the clocks go back. */
const MAX_AGE_MS = 26 * 3_600_000;

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new Error('must be a URL such as "http://127.0.0.1:8080/health"');
}

function parseEndpoint(text: string): Endpoint {
  const [, ipv6, name, digits] = /^(?:\[([\w:.%]+)\]|([\w.-]+)):(\d+)$/.exec(text) ?? [];
  const [host, port] = [ipv6 ?? name, Number(digits)];
  if (host !== undefined && port >= 1 && port <= 65_535) return { host, port };
  throw new Error('must be a host and a port, such as "127.0.0.1:5432" or "[::1]:5432"');
}

const url = z.string().transform(parsedBy(parseUrl));
const endpoint = z.string().transform(parsedBy(parseEndpoint));
const statusCode = z.int().min(100).max(599);
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header name");
const headerValue = z.string().regex(/^[\t -~]*$/, "must be one line of ASCII text");
const patterns = z.array(z.string().min(1).max(256)).max(200);

const checkFields = (path: z.ZodType<string, string>) =>
  z
    .strictObject({
      http: url.describe("A URL to GET"),
      tcp: endpoint.describe("A host:port to connect to"),
      tls: endpoint.describe("A host:port whose certificate is examined"),
      certificate: path.describe("A file with certificates, whose dates are examined"),
      plugin: argv.describe("A Nagios plugin and its arguments"),
      scrape: url.describe("A Prometheus endpoint"),
      textfile: path.describe("A folder of *.prom files"),
      module: path.describe("A probe module: one JavaScript file"),
      every: timeSpan.describe("How often it is tried. Default: by kind"),
      timeout: timeSpan.describe("How long one try may take. Default: by kind"),
      maxLatency: timeSpan.describe("A slower answer is a failure"),
      failures: z.int().min(1).describe("Failures in a row before check.up is false. Default: 3"),
      service: entryName.describe("The service that it watches"),
      status: z
        .union([statusCode, z.array(statusCode).min(1)], { error: "must be a status such as 200, or a list of them" })
        .transform((codes) => [codes].flat())
        .describe("The HTTP statuses that pass. Default: 200 to 399"),
      body: z.string().min(1).max(4096).describe("Text that the answer must hold"),
      headers: z.record(headerName, headerValue).describe("Headers of the request"),
      caFile: path.describe("The authorities to trust. Default: Node's"),
      verifyCertificate: z.boolean().describe("Whether a certificate must be trusted. Default: true"),
      serverName: z.hostname().describe("The name that the certificate must be for. Default: the host."),
      keep: patterns.describe("The only metrics to take. * stands for any text."),
      drop: patterns.describe("Metrics to leave out. * stands for any text."),
      maxSeries: z.int().min(1).max(MOST_METRIC_SERIES).describe("Further series are left out. Default: 2000"),
      maxAge: z
        .union([z.literal(false), duration], { error: 'must be a duration such as "2h", or false' })
        .describe("An older file is stale, and gives no values. Default: 26h"),
      options: z.unknown().describe("Handed to the module"),
      files: z.array(path).max(100).describe("Files and folders that the module may read"),
    })
    .partial();

type Fields = z.output<ReturnType<typeof checkFields>>;

function targetOf(kind: Target["kind"], fields: Fields, folder: string): Target {
  const { keep = [], drop = [], maxSeries = 2000, caFile, verifyCertificate, headers, maxAge = MAX_AGE_MS } = fields;
  const choice = { keep, drop, maxSeries };
  const trust = { caFile, verifyCertificate };
  switch (kind) {
    case "http":
      return { kind, url: fields.http!, status: fields.status, body: fields.body, headers, ...trust };
    case "tcp":
      return { kind, ...fields.tcp! };
    case "tls":
      return { kind, ...fields.tls!, serverName: fields.serverName, ...trust };
    case "certificate":
      return { kind, path: fields.certificate! };
    case "plugin":
      return { kind, argv: argvFrom(folder, fields.plugin!), folder, ...choice };
    case "scrape":
      return { kind, url: fields.scrape!, headers, ...trust, ...choice };
    case "textfile":
      return { kind, path: fields.textfile!, maxAgeMs: maxAge === false ? undefined : maxAge, ...choice };
    case "module":
      return { kind, path: fields.module!, options: fields.options ?? {}, files: fields.files ?? [], ...choice };
  }
}

const quotedList = (words: readonly string[]): string => words.map((word) => `"${word}"`).join(", ");

/** Relative paths start at `folder`. */
export function checkConfig(folder: string): z.ZodType<CheckConfig> {
  return checkFields(pathFrom(folder)).transform((fields, context) => {
    const { every, timeout, maxLatency, failures = 3, service, ...rest } = fields;
    const [kind, second] = KIND_NAMES.filter((name) => name in rest);
    if (!kind) return faultAt(context, undefined, `must have one of ${quotedList(KIND_NAMES)}`);
    if (second) return faultAt(context, second, `cannot stand beside "${kind}"; make it a check of its own`);
    const usual = KINDS[kind];
    const stray = Object.keys(rest).find((key) => key !== kind && !usual.keys.includes(key));
    if (stray) {
      const kinds = KIND_NAMES.filter((name) => KINDS[name].keys.includes(stray));
      return faultAt(context, stray, `is only for a check with ${quotedList(kinds)}`);
    }
    return {
      target: targetOf(kind, fields, folder),
      everyMs: every ?? parseDuration(usual.every),
      timeoutMs: timeout ?? parseDuration(usual.timeout),
      maxLatencyMs: maxLatency,
      failures,
      service,
    };
  });
}
