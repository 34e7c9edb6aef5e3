import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { LineCounter, parseDocument } from "yaml";
import * as z from "zod";
import { codeOf, Refusal } from "../../../shared/refusal.ts";
import { suggest } from "../../../shared/suggest.ts";
import { whyUnreadable } from "../../../shared/unreadable.ts";

const MOST_BYTES = 4 * 1024 * 1024;

/** How to reach an API server. What is secret lies behind functions, which no log or JSON shows. */
export interface Access {
  server: URL;
  tls(): {
    ca?: string | undefined;
    cert?: string | undefined;
    key?: string | undefined;
    servername?: string | undefined;
  };
  token(): string | undefined;
}

const text = z.string().nullish();
const named = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.array(z.object({ name: z.string(), ...shape })).nullish();
const kubeconfig = z.object({
  "current-context": text,
  contexts: named({ context: z.object({ cluster: z.string(), user: z.string() }) }),
  clusters: named({
    cluster: z.object({
      server: z.string(),
      "certificate-authority": text,
      "certificate-authority-data": text,
      "tls-server-name": text,
      "insecure-skip-tls-verify": z.boolean().nullish(),
      "proxy-url": text,
    }),
  }),
  users: named({
    user: z.looseObject({
      token: text,
      tokenFile: text,
      "client-certificate": text,
      "client-certificate-data": text,
      "client-key": text,
      "client-key-data": text,
    }),
  }),
});

export function readText(path: string): string {
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= MOST_BYTES)
      return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw new Refusal(`${path} ${whyUnreadable(error)}`);
  }
  throw new Refusal(`${path} must be a regular file of at most 4 MiB`);
}

/** Plain HTTP is for `kubectl proxy` on the same machine, since every call carries the token. */
export function serverUrl(given: string): URL {
  const url = URL.parse(given);
  const isLocal = url?.protocol === "http:" && /^(127\.[\d.]+|\[::1\]|localhost)$/.test(url.hostname);
  if (url && (url.protocol === "https:" || isLocal) && !url.username && !url.password) return url;
  throw new Refusal("the server must be a URL that starts with https:// and holds no login");
}

/** A fault gives a place and never the text there, which may be a key. */
function parse(path: string): z.output<typeof kubeconfig> {
  const lineCounter = new LineCounter();
  const document = parseDocument(readText(path), { lineCounter, prettyErrors: false });
  const [fault] = document.errors;
  if (fault) {
    const cause = fault.code.toLowerCase().replaceAll("_", " ");
    throw new Refusal(`${path}:${lineCounter.linePos(fault.pos[0]).line} is not valid YAML (${cause})`);
  }
  const { data, error } = kubeconfig.safeParse(document.toJS());
  if (data) return data;
  const place = error.issues[0]!.path.join(".") || "the top";
  throw new Refusal(`${path} is not a kubeconfig at ${place}; \`kubectl config view --minify --flatten\` prints one`);
}

export function readKubeconfig(path: string, chosen: string | undefined): Access {
  const config = parse(path);
  const find = <Entry extends { name: string }>(
    kind: string,
    list: Entry[] | null | undefined,
    name: string,
  ): Entry => {
    const found = list?.find((entry) => entry.name === name);
    if (found) return found;
    throw new Refusal(`${path} has no ${kind} "${name}"${suggest(name, list?.map((entry) => entry.name) ?? [])}`);
  };
  const name = chosen ?? config["current-context"];
  if (!name) throw new Refusal(`${path} has no current-context; name one with "context"`);
  const { context } = find("context", config.contexts, name);
  const { cluster } = find("cluster", config.clusters, context.cluster);
  const { user } = find("user", config.users, context.user);

  if (cluster["insecure-skip-tls-verify"]) {
    throw new Refusal(`${path} skips the check of the server's certificate; give certificate-authority instead`);
  }
  if (cluster["proxy-url"])
    throw new Refusal(`${path} has a proxy-url, which is not supported; reach the server directly`);
  // To pass over `as` would act with more rights than the file means to give.
  const unsupported = ["exec", "auth-provider", "username", "as"].find((key) => user[key]);
  if (unsupported) {
    throw new Refusal(
      `${path} logs in by "${unsupported}", which is not supported; use a token or a client certificate`,
    );
  }

  const beside = (file: string): string => readText(resolve(dirname(path), file));
  const pem = (data: string | null | undefined, file: string | null | undefined): string | undefined => {
    if (data) return Buffer.from(data, "base64").toString();
    return file ? beside(file) : undefined;
  };
  const tls = {
    ca: pem(cluster["certificate-authority-data"], cluster["certificate-authority"]),
    cert: pem(user["client-certificate-data"], user["client-certificate"]),
    key: pem(user["client-key-data"], user["client-key"]),
    servername: cluster["tls-server-name"] ?? undefined,
  };
  try {
    createSecureContext(tls);
  } catch (error) {
    throw new Refusal(`${path} has a client certificate and key that cannot be used (${codeOf(error)})`);
  }
  // The file is read for every call, since such tokens are rotated.
  const token = (): string | undefined => (user.tokenFile ? beside(user.tokenFile) : user.token)?.trim();
  token();
  return { server: serverUrl(cluster.server), tls: () => tls, token };
}
