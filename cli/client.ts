import type { ClientRequest, IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { Option, type Command } from "commander";
import { parseViewUrl } from "../collector/api/loopback.ts";
import { socketAddress } from "../collector/api/socket-address.ts";
import { formatDuration } from "../shared/duration.ts";
import { readSmall } from "../shared/read-bounded.ts";
import { codeOf, messageOf, Refusal } from "../shared/refusal.ts";
import { VERSION, VERSION_HEADER, versionIn } from "../shared/version.ts";
import { argument } from "./arguments.ts";
import { withProgress } from "./terminal/progress.ts";

export interface ClientOptions {
  data: string;
  url?: URL;
  apiTokenFile?: string;
  ca?: string;
  json?: boolean;
}

export interface Call {
  method?: "GET" | "POST" | "PUT" | "DELETE";
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  /** How long the collector may work on its answer. */
  patienceMs?: number;
  /** Shows no progress, however long it takes. */
  quiet?: boolean;
}

/** The collector's answer may hold more than its sentence. */
export class CollectorRefusal extends Refusal {
  readonly answer: unknown;

  constructor(message: string, answer: unknown) {
    super(message);
    this.answer = answer;
  }
}

export const USUAL_DATA = "/var/lib/wakeherd-collector";
const PATIENCE_MS = 90_000;

// An `import` of node:http reads all its exports, and newer Nodes load their whole fetch client for that.
const http = process.getBuiltinModule("node:http");

export function dataOption(description: string): Option {
  return new Option("--data <dir>", description).default(USUAL_DATA).env("WAKEHERD_DATA");
}

/** Adds the options of every command that talks to a collector. */
export function withCollector(command: Command): Command {
  const url = new Option("--url <url>", "a collector's view, from another host").argParser(argument(parseViewUrl));
  const tokenFile = new Option("--api-token-file <file>", "holds the API token for --url (or set WAKEHERD_API_TOKEN)");
  const ca = new Option("--ca <file>", "a copy of the collector's ca.crt, to trust for --url");
  const ways = [
    dataOption("the collector's data folder, on its own host"),
    url.env("WAKEHERD_URL"),
    tokenFile.env("WAKEHERD_API_TOKEN_FILE"),
    ca.env("WAKEHERD_CA"),
  ];
  command.option("--json", "print JSON");
  for (const option of ways) command.addOption(option.helpGroup("Reaching the collector:"));
  return command.hook("preAction", () => {
    if (command.getOptionValueSource("data") !== "cli") return;
    if (command.getOptionValueSource("url") === "cli") command.error("error: give --data or --url, not both");
    // A URL left in the environment must not send a command to another fleet than the one it names.
    command.setOptionValue("url", undefined);
  });
}

function readText(file: string): string {
  try {
    return readSmall(file).toString();
  } catch (error) {
    throw new Refusal(`cannot read ${file}: ${messageOf(error)}`);
  }
}

function apiToken({ apiTokenFile }: ClientOptions): string {
  const token = (apiTokenFile ? readText(apiTokenFile) : process.env.WAKEHERD_API_TOKEN)?.trim();
  if (token && /^wha_[\w-]+$/.test(token)) return token;
  const cause =
    token === undefined
      ? "--url needs an API token in --api-token-file or WAKEHERD_API_TOKEN"
      : `${apiTokenFile ?? "WAKEHERD_API_TOKEN"} must hold just an API token, which starts with wha_`;
  throw new Refusal(`${cause}; \`wakeherd api-token create NAME\` on the collector's host makes one`);
}

interface Endpoint {
  url: URL;
  socketPath?: string;
  headers?: Record<string, string>;
  ca?: string;
  /** Call it when the connection has closed. */
  release: () => void;
}

/** Where a path of the collector is, and what gets a caller in. */
export function endpoint(options: ClientOptions, path: string): Endpoint {
  if (!options.url) {
    const address = socketAddress(options.data);
    return { url: new URL(path, "http://localhost"), socketPath: address.path, release: () => address.release() };
  }
  const headers = { authorization: `Bearer ${apiToken(options)}` };
  const ca = options.ca && options.url.protocol === "https:" ? readText(options.ca) : undefined;
  return { url: new URL(path, options.url), headers, ca, release: () => {} };
}

function open(options: ClientOptions, method: string, path: string): ClientRequest {
  const { url, release, ...settings } = endpoint(options, path);
  const client = url.protocol === "http:" ? http : process.getBuiltinModule("node:https");
  return client.request(url, { ...settings, method, agent: false }).on("close", release);
}

export function explain({ url, data }: ClientOptions, error: unknown): string {
  const code = codeOf(error) ?? "";
  if (url) {
    const failure = `no answer from ${url.href}: ${messageOf(error).trim()}`;
    if (code === "ERR_TLS_CERT_ALTNAME_INVALID") return `${failure}; use one of those, or set "url" under "view"`;
    if (/CERT|SIGNATURE/.test(code)) return `${failure}; give --ca a copy of ca.crt from the collector's data folder`;
    return `${failure}; check the URL against "listen" under "view" in the collector's config`;
  }
  if (code === "EACCES") return `no permission to use the collector in ${data}; use sudo, or --url with an API token`;
  if (["ENOENT", "ENOTDIR", "ECONNREFUSED"].includes(code)) {
    return `no collector is running in ${data}; start it, or name its data folder with --data or its address with --url`;
  }
  return `no answer from the collector in ${data}: ${messageOf(error)}`;
}

let hasWarned = false;

/** Most commands work across releases, so a difference stops none. It may be why one fails, or prints less. */
function warnOfRelease({ headers }: IncomingMessage): void {
  const theirs = versionIn(headers[VERSION_HEADER]) ?? VERSION;
  if (theirs === VERSION || hasWarned) return;
  hasWarned = true;
  process.stderr.write(
    `This command is Wakeherd ${VERSION}, but the collector runs ${theirs}, so some commands may fail. ` +
      "Install the same version on both, and restart a collector that was upgraded.\n",
  );
}

async function exchange<Result>(options: ClientOptions, route: string, call: Call): Promise<Result> {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(call.query ?? {})) if (value !== undefined) query.set(key, String(value));
  const method = call.method ?? (call.body === undefined ? "GET" : "POST");
  const { patienceMs = PATIENCE_MS } = call;
  let response: IncomingMessage;
  let body: string;
  try {
    response = await new Promise((resolve, reject) => {
      const request = open(options, method, `api${route}${query.size > 0 ? "?" : ""}${query.toString()}`)
        .on("response", resolve)
        .on("error", reject);
      const silence = setTimeout(
        () => request.destroy(new Error(`it took over ${formatDuration(patienceMs)}`)),
        patienceMs,
      );
      request.on("close", () => clearTimeout(silence));
      if (call.body === undefined) return void request.end();
      const sent = JSON.stringify(call.body);
      // Node works out no length for a DELETE.
      request.setHeader("content-type", "application/json").setHeader("content-length", Buffer.byteLength(sent));
      request.end(sent);
    });
    body = await text(response);
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal(explain(options, error));
  }
  warnOfRelease(response);
  const { statusCode = 0, statusMessage } = response;
  // A command that asks about many things in turn slows down to the limit on requests. A refused one had no effect.
  if (statusCode === 429 && response.headers["retry-after"] === "1" && patienceMs > 1000) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    return exchange(options, route, { ...call, patienceMs: patienceMs - 1000 });
  }
  if (statusCode === 431) throw new Refusal("the request is too long; name many nodes as a range, such as lab[01-30]");
  const other = `${options.url?.href ?? options.data} answered "${statusCode} ${statusMessage}", and not as a collector does`;
  let answer: unknown;
  try {
    answer = JSON.parse(body);
  } catch {
    throw new Refusal(other);
  }
  if (statusCode < 300) return answer as Result;
  throw new CollectorRefusal((answer as { error?: string } | null)?.error ?? other, answer);
}

/** Calls a route under /api, such as `/nodes`, and throws the collector's refusal if there is one. */
export function callCollector<Result>(options: ClientOptions, route: string, call: Call = {}): Promise<Result> {
  const work = (): Promise<Result> => exchange(options, route, call);
  return call.quiet ? work() : withProgress(() => "waiting for the collector", work);
}
