import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Log } from "../../shared/log.ts";
import { codeOf, messageOf, Refusal } from "../../shared/refusal.ts";
import { VERSION, VERSION_HEADER } from "../../shared/version.ts";
import { TooMany } from "./allowance.ts";

export type App = Hono<{ Bindings: HttpBindings }>;

/** An app that names its release in every answer, and answers every fault as `{ "error": sentence }`. */
export function newApp(log: Log): App {
  const app: App = new Hono();
  app.use((context, next) => {
    context.header(VERSION_HEADER, VERSION);
    return next();
  });
  app.notFound((context) => context.json({ error: `there is no ${context.req.method} ${context.req.path}` }, 404));
  app.onError((error, context) => {
    if (error instanceof TooMany) context.header("retry-after", String(error.seconds));
    if (error instanceof HTTPException) return context.json({ error: error.message }, error.status);
    if (error instanceof Refusal || codeOf(error) === "ECONNRESET") return context.json({ error: error.message }, 400);
    log.error(`${context.req.method} ${context.req.path} failed: ${error.stack ?? messageOf(error)}`);
    return context.json({ error: "the collector failed to answer; its log says why" }, 500);
  });
  return app;
}
