import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { excessIn } from "../../shared/config/json-size.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { App } from "./app.ts";
import { STRANGER } from "./credentials.ts";
import { acceptsGzip } from "./gzip.ts";
import { jsonBody } from "./json-body.ts";
import { LargeBodies } from "./large-bodies.ts";
import { SCOPES, type Scope } from "./roles.ts";
import { fullPath, type Caller, type Route } from "./routes.ts";

const MOST_BODY_KIB = 1024;
const MOST_DISCARDED_BYTES = 64 * 1024 * 1024;
const MOST_VALUES = 200_000;
/** A fault can quote what was sent. */
const LONGEST_FAULT = 500;

/** A list of a large fleet is megabytes of like entries, which would keep a page on a slow line waiting. */
const LEAST_TO_ZIP = 256 * 1024;

function stranger(): HTTPException {
  const message = "log in, or send an API token; one that is wrong, expired or revoked counts as none";
  return new HTTPException(401, { message });
}

/** Refuses a stranger with 401, and anybody else who lacks the scope with 403. */
export function demand(
  { may, actor, credential }: Pick<Caller, "may" | "actor" | "credential">,
  scope: Scope | "public",
): void {
  if (scope === "public" || may(scope)) return;
  if (!credential || credential.scopes.includes(scope)) throw stranger();
  const { role, allows } = SCOPES[scope];
  const need =
    credential.kind === "token" || credential.parent ? `an API token with the scope "${scope}"` : `the role ${role}`;
  throw new HTTPException(403, { message: `${actor} may not do that: it takes ${need} to ${allows}` });
}

function checked<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 10)
    .map(({ path, message }) => [z.core.toDotPath(path), message].filter(Boolean).join(": ").slice(0, LONGEST_FAULT));
  throw new Refusal(faults.join("; "));
}

function parsed(text: string): unknown {
  const excess = excessIn(text, MOST_VALUES);
  if (excess) throw new Refusal(`the request's body is refused: ${excess.cause}`);
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal("the request's body is not JSON");
  }
}

async function answer(route: Route, caller: Caller, context: Context): Promise<Response> {
  const params = route.params && checked(route.params, context.req.param());
  const query = route.query && checked(route.query, context.req.query());
  const body = route.body && checked(route.body, parsed(await context.req.text()));
  // A body can take a minute to arrive, in which its sender may have lost the right.
  demand(caller, route.scope);
  const result = await route.handle({ ...caller, params, query, body, request: context.req.raw });
  if (result instanceof Response) return context.newResponse(result.body, result);
  const json = await jsonBody(result);
  context.header("content-type", "application/json");
  if (json.length < LEAST_TO_ZIP || !acceptsGzip(context.req.raw)) return context.body(json);
  context.header("content-encoding", "gzip");
  return context.body(await promisify(gzip)(json, { level: 1 }));
}

/** The only way to a handler. Nothing that is added to `app` afterwards can answer under /api. */
export function mount(app: App, routes: readonly Route[], callerOf: (context: Context) => Caller): void {
  const places = new Set<string>();
  const large = new LargeBodies();
  for (const route of routes) {
    const place = `${route.method} ${fullPath(route).replaceAll(/:\w+/g, ":")}`;
    if (places.has(place)) throw new Error(`${place} is declared twice`);
    places.add(place);
    const { mostBodyKiB = MOST_BODY_KIB } = route;
    const message = `the request's body is over the limit of ${mostBodyKiB} KiB`;
    const limit = bodyLimit({
      maxSize: mostBodyKiB * 1024,
      async onError({ req }) {
        // A client that is cut off while it sends gets a broken pipe, and never reads the refusal.
        if (Number(req.header("content-length")) <= MOST_DISCARDED_BYTES)
          await req.raw.body?.pipeTo(new WritableStream());
        throw new HTTPException(413, { message });
      },
    });
    app.on(route.method, fullPath(route), async (context) => {
      const caller = callerOf(context);
      // No body is read before its sender is known to be allowed.
      demand(caller, route.scope);
      if (!route.body) return answer(route, caller, context);
      const length = context.req.header("transfer-encoding") ? NaN : Number(context.req.header("content-length"));
      return large.within(caller, length, async () => {
        // Node holds a body to its declared length, and `limit` would turn even a small one into a costly stream.
        if (!(length <= mostBodyKiB * 1024)) await limit(context, async () => {});
        return answer(route, caller, context);
      });
    });
  }
  app.all("/api/*", (context) => {
    if (callerOf(context).actor === STRANGER) throw stranger();
    return context.notFound();
  });
}
