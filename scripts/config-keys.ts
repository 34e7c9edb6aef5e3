import type * as z from "zod";
import { DURATION_PATTERN } from "../shared/duration.ts";

export type Schema = z.core.JSONSchema.JSONSchema;

export interface ConfigKey {
  /** Such as `pools.*.terms[].from`. Neighbours that differ in nothing else share an entry. */
  paths: string[];
  /** The `type` of the alternative that it belongs to, where there are several. */
  variant: string | undefined;
  type: string;
  /** As it is written in a file, or in words. Empty if there is none. */
  fallback: string;
  meaning: string;
}

const TYPE_NAMES: Record<string, string> = { string: "text", integer: "whole number", boolean: "true or false" };
/** A default that depends on something is given in words, at the end of the description. */
const DEFAULT_IN_WORDS = /(?:\. Default: (.+?)\.?| \(default: (.+)\))$/;
const MOST_LISTED_WORDS = 6;

const inner = (schema: unknown): Schema[] => (typeof schema === "object" && schema ? [schema as Schema] : []);
const alternativesOf = (schema: Schema): Schema[] => schema.anyOf ?? schema.oneOf ?? [];
const isSecret = (schema: Schema): boolean => Object.keys(schema.properties ?? {}).join() === "file,env";
const code = (value: unknown): string => `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;

function typeOf(schema: Schema): string {
  const either = (types: string[]): string => [...new Set(types)].join(" or ");
  if (alternativesOf(schema).length > 0) return either(alternativesOf(schema).map(typeOf));
  if ("const" in schema) return code(schema.const);
  if (schema.enum) return schema.enum.length > MOST_LISTED_WORDS ? "text" : schema.enum.map(code).join(", ");
  if (schema.pattern === DURATION_PATTERN.source) return "duration";
  if (isSecret(schema)) return "secret";
  const [item] = inner(schema.items);
  if (schema.type === "array") return item && !/object|`/.test(typeOf(item)) ? `list of ${typeOf(item)}` : "list";
  const [value] = inner(schema.additionalProperties);
  if (value) return typeOf(value) === "object" ? "map" : `map of ${typeOf(value)}`;
  return either([schema.type ?? "any"].flat().map((type) => TYPE_NAMES[type] ?? type));
}

function fallbackOf(schema: Schema, required: boolean): string {
  const [, sentence, bracket] = DEFAULT_IN_WORDS.exec(schema.description ?? "") ?? [];
  if (required) return "required";
  // A default of empty lists and objects says nothing.
  if (schema.default === undefined || !/^[^[{]|:[^[{]/.test(JSON.stringify(schema.default))) {
    return (sentence ?? bracket ?? "").replace(/^(\d+[smhd]?|true|false)$/, code);
  }
  return code(schema.default);
}

/** Every key of a config. An object whose keys were listed before refers to that place. */
export function configKeys(root: Schema): ConfigKey[] {
  const keys: ConfigKey[] = [];
  const listedAt = new Map<string, string>();

  function descend(schema: Schema, path: string, variant?: string): void {
    for (const each of alternativesOf(schema)) {
      descend(each, path, inner(each.properties?.type)[0]?.const?.toString() ?? variant);
    }
    for (const item of inner(schema.items)) descend(item, `${path}[]`, variant);
    for (const value of inner(schema.additionalProperties)) descend(value, `${path}.*`, variant);
    if (isSecret(schema)) return;
    for (const [name, each] of Object.entries(schema.properties ?? {})) {
      list(each as Schema, path ? `${path}.${name}` : name, schema.required?.includes(name) ?? false, variant);
    }
  }

  function list(schema: Schema, path: string, required: boolean, variant: string | undefined): void {
    const meaning = (schema.description ?? "").replace(DEFAULT_IN_WORDS, "");
    if (!meaning || meaning.startsWith("Default:")) throw new Error(`"${path}" has no description; add .describe("…")`);
    const shape = schema.properties && !isSecret(schema) ? JSON.stringify(schema.properties) : undefined;
    const earlier = shape && listedAt.get(shape);
    const type = earlier ? `as ${code(earlier)}` : typeOf(schema);
    const key = { variant, type, fallback: fallbackOf(schema, required), meaning };
    const last = keys.at(-1);
    if (last && JSON.stringify(last) === JSON.stringify({ paths: last.paths, ...key })) last.paths.push(path);
    else keys.push({ paths: [path], ...key });
    if (earlier) return;
    if (shape) listedAt.set(shape, path);
    descend(schema, path, variant);
  }

  descend(root, "");
  return keys;
}
