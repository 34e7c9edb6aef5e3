import { userInfo } from "node:os";
import { codeOf, messageOf } from "./refusal.ts";

function account(): string {
  try {
    return userInfo().username;
  } catch {
    return String(process.getuid?.()); // A container may run under a number that has no name.
  }
}

/** Finishes a sentence about a text file. It never quotes the path, where a slip may have put a secret. */
export function whyUnreadable(error: unknown): string {
  const code = codeOf(error);
  if (code === "ENOENT" || code === "ENOTDIR") return "does not exist; check the path";
  if (code === "EACCES") return `is closed to the account ${account()}; chown it, and keep it out of home folders`;
  if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") return "cannot be read as UTF-8 text; save it as that";
  return `cannot be read (${code ?? messageOf(error)})`;
}
