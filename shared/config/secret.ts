import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { Refusal } from "../refusal.ts";
import { whyUnreadable } from "../unreadable.ts";
import { parsedBy } from "./fields.ts";

const MOST_BYTES = 64 * 1024;
const HIDDEN = "[secret]";

export const SECRET_HINT = 'write {"file": "PATH"} or {"env": "NAME"}';

/** Text that stays out of logs, JSON and inspection. Only `reveal` gives it. */
export class Secret {
  readonly #value: string;

  constructor(value: string) {
    this.#value = value;
  }

  reveal(): string {
    return this.#value;
  }

  toString(): string {
    return HIDDEN;
  }

  toJSON(): string {
    return HIDDEN;
  }
}

function fileText(path: string): string {
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= MOST_BYTES) {
      return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    }
  } catch (error) {
    throw new Refusal(`its file ${whyUnreadable(error)}`);
  }
  throw new Refusal("its file must be a regular file of at most 64 KiB");
}

// No fault quotes the path or the name, as a common slip is to write the secret itself there.
function readSecret({ file, env }: { file?: string; env?: string }, folder: string): Secret {
  if ((file === undefined) === (env === undefined)) throw new Refusal(`must have one source: ${SECRET_HINT}`);
  const text = file === undefined ? process.env[env!] : fileText(resolve(folder, file));
  if (text === undefined) throw new Refusal("its variable is not set in the daemon's environment");
  // Editors and `echo` add line ends. Spaces may be part of a password.
  const value = text.replace(/^[\r\n]+/, "").replace(/(?<![\r\n])[\r\n]+$/, "");
  if (value === "") throw new Refusal(`its ${file === undefined ? "variable" : "file"} is empty`);
  return new Secret(value);
}

/** A secret in a file (relative to `folder`) or an environment variable, read when the config is. */
export function secret(folder: string): z.ZodType<Secret, { file?: string; env?: string }> {
  return z
    .strictObject(
      {
        file: z.string({ error: "must be a path in quotes" }).optional().describe("A file that holds the secret"),
        env: z.string({ error: "must be a name in quotes" }).optional().describe("An environment variable that does"),
      },
      { error: `must come from a file or the environment: ${SECRET_HINT}` },
    )
    .transform(parsedBy((source) => readSecret(source, folder)));
}
