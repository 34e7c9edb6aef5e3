import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import type { Log } from "../../shared/log.ts";
import { codeOf, messageOf, Refusal } from "../../shared/refusal.ts";
import type { ApiEnvironment } from "./routes.ts";

const MOST_BODY_BYTES = 1024 * 1024;

export type App = Hono<ApiEnvironment & { Bindings: HttpBindings }>;

/** What both listeners share: a limit on bodies, and every fault answered as `{ "error": sentence }`. */
export function newApp(log: Log): App {
  const app: App = new Hono();
  app.notFound((context) => context.json({ error: `there is no ${context.req.method} ${context.req.path}` }, 404));
  app.onError((error, context) => {
    if (error instanceof HTTPException) return context.json({ error: error.message }, error.status);
    if (error instanceof Refusal || codeOf(error) === "ECONNRESET") return context.json({ error: error.message }, 400);
    log.error(`${context.req.method} ${context.req.path} failed: ${error.stack ?? messageOf(error)}`);
    return context.json({ error: "the collector failed to answer; its log says why" }, 500);
  });
  return app.use(
    bodyLimit({
      maxSize: MOST_BODY_BYTES,
      onError: (context) => context.json({ error: "the request's body is over the limit of 1 MiB" }, 413),
    }),
  );
}
