import { JSONPath } from "jsonpath-plus";

/** Keys, positions, slices and wildcards. JSONPath's filters and scripts are code, and have no place in this list. */
const PLAIN_PATH = /^\$?(?:(?:^|\.\.?)(?:[\w-]+|\*)|\[(?:[\d:,-]+|\*|'[\w ./:-]*'|"[\w ./:-]*")\])*$/;
const INHERITED_KEY = /(?<![\w-])(?:__proto__|constructor|prototype)(?![\w-])/;
const LONGEST_PATH = 200;

/** Why a rule may not use this path, if it may not. */
export function pathFault(path: string): string | undefined {
  if (path.length > LONGEST_PATH) return `is over the limit of ${LONGEST_PATH} characters`;
  const inherited = INHERITED_KEY.exec(path);
  if (inherited) return `cannot name "${inherited[0]}"`;
  if (PLAIN_PATH.test(path)) return undefined;
  return `cannot be "${path}": filters and scripts are not allowed; use keys, positions and *, as in $.interfaces[*].name`;
}

/** The part of a value that a path names, as json-rules-engine finds it. */
export function partAt(value: unknown, path: string): unknown {
  if (typeof value !== "object" || value === null) return undefined;
  return JSONPath<unknown>({ path, json: value, wrap: false, eval: false });
}
