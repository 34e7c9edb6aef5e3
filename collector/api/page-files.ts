import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { getMimeType } from "hono/utils/mime";
import { installPath } from "../../shared/install.ts";
import type { App } from "./app.ts";
import { acceptsGzip } from "./gzip.ts";

/** Serves the built page. It is read once, so that an upgrade on disk never pairs a new page with an old collector. */
export function servePage(app: App): void {
  const folder = installPath("dist/web");
  for (const name of readdirSync(folder)) {
    const plain = readFileSync(join(folder, name));
    const isIndex = name === "index.html";
    let zipped: typeof plain | undefined;
    app.get(isIndex ? "/" : `/${name}`, (context) => {
      context.header("content-type", getMimeType(name));
      // Every other file has the hash of its content in its name.
      context.header("cache-control", isIndex ? "no-cache" : "max-age=31536000, immutable");
      context.header("vary", "accept-encoding");
      if (!acceptsGzip(context.req.raw)) return context.body(plain);
      context.header("content-encoding", "gzip");
      return context.body((zipped ??= gzipSync(plain)));
    });
  }
}
