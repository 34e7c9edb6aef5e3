import { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Node, ParseError } from "jsonc-parser";
import { readBounded } from "../read-bounded.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { excessIn } from "./json-size.ts";

export const MOST_JSON_BYTES = 4 * 1024 * 1024;
const MOST_VALUES = 400_000;

export type JsonPath = readonly PropertyKey[];

export interface Fault {
  file: string;
  line: number;
  column: number;
  /** What is wrong and how to mend it. */
  cause: string;
}

export const faultText = ({ file, line, column, cause }: Fault): string => `${file}:${line}:${column}: ${cause}`;

/** Everything that is wrong with a file, one fault a line. */
export class FileRefusal extends Refusal {
  readonly faults: readonly Fault[];

  constructor(faults: readonly Fault[]) {
    super(faults.map(faultText).join("\n"));
    this.faults = faults;
  }
}

const syntaxCauses: Record<string, string> = {
  InvalidSymbol: "this is not JSON; put keys and text in straight double quotes",
  PropertyNameExpected: "a key in double quotes is missing here",
  ValueExpected: "a value is missing here",
  ColonExpected: "a colon is missing before this",
  CommaExpected: "a comma is missing before this",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  EndOfFileExpected: "there is more after the first value; put several in a [list]",
  UnexpectedEndOfString: "this text has no closing quote",
  UnexpectedEndOfComment: "this comment has no closing */",
  InvalidEscapeCharacter: "a backslash in text must be doubled",
  InvalidCharacter: "text cannot hold a tab or another control character; write \\t",
};

/** A JSON document, with comments and trailing commas, that can say where each of its values stands. */
export class JsonFile {
  readonly file: string;
  readonly value: unknown;
  readonly #text: string;
  readonly #root: Node;

  static read(file: string): JsonFile {
    let text: string;
    try {
      text = new TextDecoder("utf-8", { fatal: true }).decode(
        readBounded(file, MOST_JSON_BYTES, { remedy: "split it" }),
      );
    } catch (error) {
      throw new FileRefusal([{ file, line: 1, column: 1, cause: `cannot be read: ${messageOf(error)}` }]);
    }
    return new JsonFile(file, text);
  }

  constructor(file: string, text: string) {
    this.file = file;
    this.#text = text;
    const excess = excessIn(text, MOST_VALUES);
    if (excess) this.#refuse(excess.offset, excess.cause);
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { allowTrailingComma: true });
    // Later syntax errors are mostly echoes of the first.
    if (errors[0] || !root) {
      const code = errors[0] ? printParseErrorCode(errors[0].error) : "ValueExpected";
      this.#refuse(errors[0]?.offset ?? 0, syntaxCauses[code] ?? `this is not JSON (${code})`);
    }
    this.#checkKeys(root);
    this.#root = root;
    this.value = getNodeValue(root);
  }

  /** A fault at the value under `path` (or at its key), or at the nearest enclosing value that exists. */
  fault(path: JsonPath, cause: string, part: "value" | "key" = "value"): Fault {
    const steps = path.filter((step) => typeof step !== "symbol");
    for (let length = steps.length; length > 0; length--) {
      const node = findNodeAtLocation(this.#root, steps.slice(0, length));
      if (node) return this.#faultAt((part === "key" && node.parent ? node.parent : node).offset, cause);
    }
    return this.#faultAt(this.#root.offset, cause);
  }

  #faultAt(offset: number, cause: string): Fault {
    const lines = this.#text.slice(0, offset).split(/\r\n?|\n/);
    return { file: this.file, line: lines.length, column: lines.at(-1)!.length + 1, cause };
  }

  #refuse(offset: number, cause: string): never {
    throw new FileRefusal([this.#faultAt(offset, cause)]);
  }

  /** JSON lets the last of two equal keys win silently, which would drop half of what was written. */
  #checkKeys(node: Node): void {
    const keys = new Set<unknown>();
    for (const child of node.children ?? []) {
      const key: unknown = child.type === "property" ? child.children?.[0]?.value : undefined;
      if (key === "__proto__") this.#refuse(child.offset, '"__proto__" cannot be a key');
      if (typeof key === "string" && keys.has(key)) this.#refuse(child.offset, `"${key}" is given twice; keep one`);
      keys.add(key);
      this.#checkKeys(child);
    }
  }
}
