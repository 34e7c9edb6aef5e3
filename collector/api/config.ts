import { isIPv6 } from "node:net";
import { hostname } from "node:os";
import * as z from "zod";
import { parsedBy, pathFrom } from "../../shared/config/fields.ts";
import { bareHost, isLoopback, parseViewUrl } from "./loopback.ts";

export interface ViewConfig {
  listen: { host: string; port: number };
  certificate?: string;
  key?: string;
  /** Where browsers reach the view, ending in a slash. */
  url?: string;
  /** The addresses and subnets whose X-Forwarded-For is believed. */
  proxies?: string[];
}

const LISTEN_HINT = 'must be "HOST:PORT", such as "127.0.0.1:7411", "0.0.0.0:7411" or "[::]:7411"';

function parseListen(text: string): ViewConfig["listen"] {
  const [, host, port] = /^([\w.-]+|\[[\da-f:.]+\]):(\d+)$/i.exec(text.trim()) ?? [];
  const url = port === undefined ? null : URL.parse(`http://${host}:${port}`);
  if (!url) throw new Error(LISTEN_HINT);
  return { host: bareHost(url), port: Number(port) };
}

/** The collector config's `view` key. Paths are relative to `folder`. */
export function viewConfig(folder: string): z.ZodType<ViewConfig> {
  const path = pathFrom(folder);
  return z
    .strictObject({
      listen: z
        .string({ error: LISTEN_HINT })
        .describe("HOST:PORT of the live view and the API. Off loopback they speak HTTPS.")
        .transform(parsedBy(parseListen))
        .prefault("127.0.0.1:7411"),
      certificate: path.optional().describe("A PEM certificate with its chain. Default: one from the collector's CA."),
      key: path.optional().describe("The PEM key of the certificate"),
      url: z
        .string()
        .transform(parsedBy((text: string) => parseViewUrl(text).href))
        .optional()
        .describe("The address that browsers use, if it is a DNS name or a reverse proxy"),
      proxies: z
        .array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], { error: "must be an IP address or a subnet" }))
        .optional()
        .describe('Reverse proxies whose X-Forwarded-For is believed. Default: this host, if "url" leads to loopback.'),
    })
    .refine(({ certificate, key }) => !certificate === !key, 'must give "certificate" and "key" together')
    .prefault({});
}

export function usesTls({ listen, certificate }: ViewConfig): boolean {
  return certificate !== undefined || !isLoopback(listen.host);
}

export function listensEverywhere({ listen }: ViewConfig): boolean {
  return listen.host === "0.0.0.0" || listen.host === "::";
}

/** Where a browser finds the view, ending in a slash. `port` is the one that the system chose in place of 0. */
export function viewUrl(config: ViewConfig, port = config.listen.port): string {
  const host = listensEverywhere(config) ? hostname().toLowerCase() : config.listen.host;
  return config.url ?? `${usesTls(config) ? "https" : "http"}://${isIPv6(host) ? `[${host}]` : host}:${port}/`;
}
