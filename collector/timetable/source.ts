import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { receiveBounded } from "../../shared/read-bounded.ts";
import { codeOf, Refusal } from "../../shared/refusal.ts";

const MOST_BYTES = 32 * 1024 * 1024;
const FETCH_TIMEOUT_MS = 30_000;

export const isUrl = (source: string): boolean => /^https?:\/\//.test(source);

/** What messages call a source. The rest of a URL is often its password. */
export const nameOf = (source: string): string => (isUrl(source) ? `${new URL(source).origin}/…` : source);

async function download(source: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array> | []> {
  const url = new URL(source);
  const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const headers = { "user-agent": "wakeherd", ...(url.username && { authorization: `Basic ${login}` }) };
  url.username = url.password = "";
  const response = await fetch(url, { headers, signal });
  if (response.status === 200) return response.body ?? [];
  await response.body?.cancel();
  throw new Refusal(`the server answered ${response.status}; check the URL, and that the calendar is still published`);
}

async function open(file: string): Promise<AsyncIterable<Uint8Array>> {
  if ((await stat(file)).isDirectory()) throw new Refusal("it is a folder; name a file in it");
  return createReadStream(file);
}

/** The bytes of a file or a URL. */
export async function readSource(source: string, stop = new AbortController()): Promise<Buffer> {
  const late = new Refusal(`it did not arrive within ${FETCH_TIMEOUT_MS / 1000} s`);
  const timer = setTimeout(() => stop.abort(late), FETCH_TIMEOUT_MS).unref();
  try {
    const stream = await (isUrl(source) ? download(source, stop.signal) : open(source));
    return await receiveBounded(stream, MOST_BYTES, { remedy: "export fewer rooms or terms" });
  } catch (error) {
    // Only the code, because an error's message can quote the URL.
    const code = codeOf(error instanceof Error ? (error.cause ?? error) : error) ?? "the request failed";
    const cause = error instanceof Refusal ? error.message : code === "ENOENT" ? "there is no such file" : code;
    throw new Refusal(`${nameOf(source)}: cannot be read: ${cause}`);
  } finally {
    clearTimeout(timer);
  }
}
