import { crc32 } from "node:zlib";
import { Refusal } from "../shared/refusal.ts";

const VERSION = 1;

/** JSON with a format version and a checksum. Most damage to JSON leaves JSON, with another name or number in it. */
export function enclose(content: unknown): string {
  const text = JSON.stringify(content);
  return `{"version":${VERSION},"checksum":${crc32(text)},"content":${text}}`;
}

/** Throws a `Refusal` at a later format, and another error at damage. */
export function contentOf(text: string): unknown {
  const { version, checksum, content } = JSON.parse(text) as { version: number; checksum: number; content: unknown };
  if (version > VERSION) throw new Refusal(`it is in format ${version}, which needs a newer Wakeherd`);
  if (checksum !== crc32(JSON.stringify(content) ?? "")) throw new Error("its checksum is wrong");
  return content;
}
