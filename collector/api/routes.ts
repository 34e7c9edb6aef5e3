import { Hono, type Context } from "hono";
import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";
import type { Credential } from "./credentials.ts";
import type { Scope } from "./roles.ts";

/** Who sent a request. */
export interface Caller {
  /** Their name in the record of what they change. */
  actor: string;
  /** It turns false the moment that their session or token ends. */
  may: (scope: Scope) => boolean;
  /** The local socket needs none, and a stranger has none. */
  credential?: Credential;
  /** The client's IP address, also behind a proxy. */
  address: string;
}

export interface Asked<Params, Query, Body> extends Caller {
  params: Params;
  query: Query;
  body: Body;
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

export function fullPath({ path, atRoot }: Route): string {
  return atRoot ? path : `/api${path}`;
}

/** `actor` is who is asking, for the record of what they change. */
export type ApiEnvironment = { Variables: { actor: string } };

/** One subject's routes. The server mounts them under /api behind the login, and answers a `Refusal` with 400. */
export type Routes = Hono<ApiEnvironment>;

export function newRoutes(): Routes {
  return new Hono<ApiEnvironment>();
}

export function checked<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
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
