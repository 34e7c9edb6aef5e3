import type * as z from "zod";
import { suggest } from "../suggest.ts";
import { countingRangesOf } from "./file-ranges.ts";
import { FileRefusal, type Fault, type JsonFile, type JsonPath } from "./json-file.ts";

type Issue = z.core.$ZodIssue;
const MOST_FAULTS = 100;

const typeNames: Record<string, string> = {
  string: "text in quotes",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a [list]",
  object: "an {object}",
  record: "an {object}",
};

function quoted(input: unknown): string {
  return JSON.stringify(input).slice(0, 60);
}

/** Words for an operator in place of zod's. A message that the schema itself gives takes precedence. */
function reword(issue: z.core.$ZodRawIssue, knownKeys: Map<unknown, string[]>): string | undefined {
  if (issue.code === "unrecognized_keys") {
    const shape: unknown = issue.inst && "shape" in issue.inst ? issue.inst.shape : undefined;
    knownKeys.set(issue.input, Object.keys(shape ?? {}));
  }
  if (issue.input === undefined) return "is missing";
  if (issue.code === "invalid_type") {
    return `must be ${typeNames[issue.expected] ?? issue.expected}, not ${quoted(issue.input)}`;
  }
  if (issue.code === "invalid_value") {
    const word = typeof issue.input === "string" ? issue.input : quoted(issue.input);
    return `cannot be ${quoted(issue.input)}${suggest(word, issue.values.map(String))}`;
  }
  return undefined;
}

/** Of a union's alternatives, the one that the writer evidently meant: the fewest faults, and of the right type. */
function intended(alternatives: Issue[][]): Issue[] | undefined {
  const wrongType = (issue: Issue): boolean => issue.path.length === 0 && issue.code.startsWith("invalid_");
  return alternatives.filter((issues) => !issues.some(wrongType)).sort((a, b) => a.length - b.length)[0];
}

/** Checks `value`, which stands under `base` in the file, and throws a `FileRefusal` that places every fault. */
export function validate<Schema extends z.ZodType>(
  source: JsonFile,
  schema: Schema,
  value: unknown = source.value,
  base: JsonPath = [],
): z.output<Schema> {
  const knownKeys = new Map<unknown, string[]>();
  const result = countingRangesOf(source, () =>
    schema.safeParse(value, { reportInput: true, error: (issue) => reword(issue, knownKeys) }),
  );
  if (result.success) return result.data;

  const faults: Fault[] = [];
  const place = (issue: Issue, parent: JsonPath): void => {
    if (faults.length >= MOST_FAULTS) return;
    const path = [...parent, ...issue.path];
    const inner = issue.code === "invalid_union" ? intended(issue.errors) : undefined;
    if (inner) return inner.forEach((each) => place(each, path));
    if (issue.code === "unrecognized_keys") {
      for (const key of issue.keys.slice(0, MOST_FAULTS)) {
        const remedy = suggest(key, knownKeys.get(issue.input) ?? []);
        faults.push(source.fault([...path, key], `unknown key "${key}"${remedy}`, "key"));
      }
      return;
    }
    const key = path.findLast((step) => typeof step === "string");
    const message = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
    const joint = /^(is|must|cannot) /.test(message) ? " " : ": ";
    faults.push(source.fault(path, `${key === undefined ? "the value" : `"${key}"`}${joint}${message}`));
  };
  for (const issue of result.error.issues) place(issue, base);
  throw new FileRefusal(faults);
}
