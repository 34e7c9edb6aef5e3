import type * as z from "zod";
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
  /** Statuses besides 200 that come with that answer, and what each means. */
  alsoWith?: Record<number, string>;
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
