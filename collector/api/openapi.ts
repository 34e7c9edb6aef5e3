import * as z from "zod";
import { VERSION } from "../../shared/version.ts";
import { SCOPES } from "./roles.ts";
import { fullPath, type Route } from "./routes.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const FAULTS = {
  400: "Refused; the sentence names the cause",
  401: "No valid session or API token",
  403: "The caller lacks the scope, or the request came from another site",
  default: "Another fault, such as 409 (changed meanwhile), 413 (too large) or 429 (too many tries)",
};

const securitySchemes = {
  apiToken: { type: "http", scheme: "bearer", description: "From `wakeherd api-token create`" },
  session: { type: "apiKey", in: "header", name: "Wakeherd-Key", description: "From /api/login, with its cookie" },
};

const json = (schema: object): object => ({ "application/json": { schema } });

/** `getUsersByNameRole` for `GET /users/:name/role`. */
function operationId({ method, path }: Route): string {
  const words = path.replaceAll(":", "by-").match(/[a-z\d]+/gi) ?? [];
  return method.toLowerCase() + words.map((word) => word[0]!.toUpperCase() + word.slice(1)).join("");
}

/** Leaves out the bounds of JavaScript's own integers, and gives a query's switches their real type. */
function override({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: Schema }): void {
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (zodSchema instanceof z.ZodPipe && zodSchema.out instanceof z.ZodBoolean) jsonSchema.type = "boolean";
}

/** zod refers to named and recursive parts from the schema's own root, so those move to `shared`. */
function convert(schema: z.ZodType, io: "input" | "output", name: string, shared: Record<string, Schema>): Schema {
  const sharedName = (part: string): string =>
    part.startsWith("__") ? `${name}${part.replace(/^__schema/, "Part")}` : part;
  let isRecursive = false;
  const moved = JSON.stringify(z.toJSONSchema(schema, { io, override }), (key, value: unknown) => {
    if (key !== "$ref" || typeof value !== "string") return value;
    isRecursive ||= value === "#";
    return `#/components/schemas/${value === "#" ? name : sharedName(value.replace("#/$defs/", ""))}`;
  });
  const { $schema: _, $defs = {}, ...root } = JSON.parse(moved) as Schema;
  for (const [part, definition] of Object.entries($defs)) shared[sharedName(part)] = definition;
  if (isRecursive) shared[name] = root;
  return root;
}

function operation(route: Route, shared: Record<string, Schema>): object {
  const { scope, summary, body, answer } = route;
  const id = operationId(route);
  const parameters = (["params", "query"] as const).flatMap((part) => {
    const given = route[part];
    const { properties = {}, required = [] } = given ? convert(given, "input", `${id}Query`, shared) : {};
    const place = part === "params" ? "path" : "query";
    return Object.entries(properties).map(([name, schema]) => ({
      name,
      in: place,
      required: required.includes(name),
      schema,
    }));
  });
  const content =
    typeof answer === "string" ? { [answer]: {} } : json(convert(answer, "output", `${id}Answer`, shared));
  const answers = Object.entries({ 200: "Done", ...route.alsoWith }).map(
    ([status, description]) => [status, { description, content }] as const,
  );
  const faults = Object.keys(FAULTS).map((status) => [status, { $ref: `#/components/responses/${status}` }] as const);
  return {
    operationId: id,
    summary,
    description: scope === "public" ? "Needs no login." : `Least role: ${SCOPES[scope].role}. Scope: ${scope}.`,
    tags: [route.path.split(/[/.]/)[1]],
    security: scope === "public" ? [] : [{ apiToken: [scope] }, { session: [SCOPES[scope].role] }],
    ...(parameters.length > 0 && { parameters }),
    ...(body && { requestBody: { required: true, content: json(convert(body, "input", `${id}Body`, shared)) } }),
    responses: Object.fromEntries<object>([...answers, ...faults]),
  };
}

/** The OpenAPI document of some routes, whatever their order. */
export function openApi(routes: readonly Route[]): { openapi: string; [key: string]: unknown } {
  const schemas: Record<string, Schema> = {};
  const paths: Record<string, Record<string, object>> = {};
  const place = (route: Route): string => `${fullPath(route)} ${route.method}`;
  for (const route of routes.toSorted((a, b) => (place(a) < place(b) ? -1 : 1))) {
    const path = fullPath(route).replaceAll(/:(\w+)/g, "{$1}");
    (paths[path] ??= {})[route.method.toLowerCase()] = operation(route, schemas);
  }
  const fault = json(convert(z.object({ error: z.string() }), "output", "Fault", schemas));
  const responses = Object.entries(FAULTS).map(
    ([status, description]) => [status, { description, content: fault }] as const,
  );
  return {
    openapi: "3.1.0",
    info: {
      title: "Wakeherd",
      version: VERSION,
      description: "The WebSocket at /api/live is in docs/api.md.",
    },
    // Relative to /api/openapi.json, so that it holds behind a proxy's path prefix.
    servers: [{ url: ".." }],
    paths,
    components: { schemas, responses: Object.fromEntries(responses), securitySchemes },
  };
}
