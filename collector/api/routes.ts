import { Hono, type Context } from "hono";
import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";
import type { Scope } from "./roles.ts";

export interface Asked<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  /** Who is asking, for the record of what they change. */
  actor: string;
  /** For an answer that shows more to some than to others. */
  may: (scope: Scope) => boolean;
  /** The request's headers, and the signal that its sender has gone. */
  request: Request;
}

/** A handler may answer with read-only lists. */
type Loose<Value> = Value extends (infer Item)[]
  ? readonly Loose<Item>[]
  : Value extends object
    ? { readonly [Key in keyof Value]: Loose<Value[Key]> }
    : Value;

export interface Route<Params = unknown, Query = unknown, Body = unknown, Answer = unknown> {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** Under /api, such as `/nodes/:name`, unless `atRoot`. */
  path: string;
  atRoot?: boolean;
  /** It fixes the least role too. `public` needs no login. */
  scope: Scope | "public";
  summary: string;
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** 1024 unless given. */
  mostBodyKiB?: number;
  /** The JSON's schema, or the media type of an answer that is not JSON. */
  answer: z.ZodType<Answer> | string;
  /** Returns the JSON's value, or a `Response` for text or a stream. A `Refusal` is answered with 400. */
  handle(
    asked: Asked<Params, Query, Body>,
  ): Loose<NoInfer<Answer>> | Response | Promise<Loose<NoInfer<Answer>> | Response>;
}

/** The one way to make a route: the guard, the checks of input and the OpenAPI file all follow from it. */
export function route<Params = undefined, Query = undefined, Body = undefined, Answer = never>(
  declared: Route<Params, Query, Body, Answer>,
): Route {
  return declared as Route;
}

/** Serves routes to the actor that an earlier middleware has set. */
export function mounted(routes: readonly Route[]): Routes {
  const app = newRoutes();
  for (const each of routes) {
    app.on(each.method, each.path, async (context) => {
      const answer = await each.handle({
        params: each.params && checked(each.params, context.req.param()),
        query: each.query && queryOf(context, each.query),
        body: each.body && (await bodyOf(context, each.body)),
        actor: context.var.actor,
        may: () => true,
        request: context.req.raw,
      });
      return answer instanceof Response ? answer : context.json(answer);
    });
  }
  return app;
}

/** `actor` is who is asking, for the record of what they change. */
export type ApiEnvironment = { Variables: { actor: string } };

/** One subject's routes. The server mounts them under /api behind the login, and answers a `Refusal` with 400. */
export type Routes = Hono<ApiEnvironment>;

export function newRoutes(): Routes {
  return new Hono<ApiEnvironment>();
}

function checked<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    [z.core.toDotPath(path), message].filter(Boolean).join(": "),
  );
  throw new Refusal(faults.slice(0, 10).join("; "));
}

export function queryOf<Schema extends z.ZodType>(context: Context, schema: Schema): z.output<Schema> {
  return checked(schema, context.req.query());
}

export async function bodyOf<Schema extends z.ZodType>(context: Context, schema: Schema): Promise<z.output<Schema>> {
  const body: unknown = await context.req.json().catch(() => {
    throw new Refusal("the request's body is not JSON");
  });
  return checked(schema, body);
}
