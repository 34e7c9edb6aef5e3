import { Hono, type Context } from "hono";
import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";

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
