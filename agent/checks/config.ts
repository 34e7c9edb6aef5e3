import { resolve } from "node:path";
import * as z from "zod";
import { parsedBy } from "../../shared/config/fields.ts";
import { entryName, faultAt, timeSpan } from "../services/config-fields.ts";

export interface HttpTarget {
  url: URL;
  /** Without it, 200 to 399 pass. */
  status?: number[];
  body?: string;
  headers?: Record<string, string>;
  caFile?: string;
  verifyCertificate?: boolean;
}

export interface TcpTarget {
  host: string;
  port: number;
}

export interface CheckConfig {
  target: HttpTarget | TcpTarget;
  everyMs: number;
  timeoutMs: number;
  maxLatencyMs?: number;
  /** How many failures in a row make it false. */
  failures: number;
  service?: string;
}

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new Error('must be a URL such as "http://127.0.0.1:8080/health"');
}

function parseEndpoint(text: string): TcpTarget {
  const [, ipv6, name, digits] = /^(?:\[([\w:.%]+)\]|([\w.-]+)):(\d+)$/.exec(text) ?? [];
  const [host, port] = [ipv6 ?? name, Number(digits)];
  if (host !== undefined && port >= 1 && port <= 65_535) return { host, port };
  throw new Error('must be a host and a port, such as "127.0.0.1:5432" or "[::1]:5432"');
}

const statusCode = z.int().min(100).max(599);
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header name");
const headerValue = z.string().regex(/^[\t -~]*$/, "must be one line of ASCII text");

const checkFields = z.strictObject({
  http: z.string().transform(parsedBy(parseUrl)).optional(),
  tcp: z.string().transform(parsedBy(parseEndpoint)).optional(),
  every: timeSpan.prefault("5s"),
  timeout: timeSpan.prefault("3s"),
  maxLatency: timeSpan.optional(),
  failures: z.int().min(1).default(3),
  service: entryName.optional(),
  status: z
    .union([statusCode, z.array(statusCode).min(1)], { error: "must be a status such as 200, or a list of them" })
    .transform((codes) => [codes].flat())
    .optional(),
  body: z.string().min(1).max(4096).optional(),
  headers: z.record(headerName, headerValue).optional(),
  caFile: z.string().min(1).optional(),
  verifyCertificate: z.boolean().optional(),
});

export function checkConfig(folder: string): z.ZodType<CheckConfig> {
  return checkFields.transform(({ http, tcp, every, timeout, maxLatency, failures, service, ...forHttp }, context) => {
    const common = { everyMs: every, timeoutMs: timeout, maxLatencyMs: maxLatency, failures, service };
    if (http && tcp) return faultAt(context, "tcp", 'cannot stand beside "http"; make it a check of its own');
    if (http) {
      return {
        ...common,
        target: { ...forHttp, url: http, caFile: forHttp.caFile && resolve(folder, forHttp.caFile) },
      };
    }
    if (!tcp) return faultAt(context, undefined, 'must have "http" or "tcp"');
    const [stray] = Object.keys(forHttp);
    return stray ? faultAt(context, stray, 'is only for an "http" check') : { ...common, target: tcp };
  });
}
