import { closeSync, openSync } from "node:fs";
import { join } from "node:path";

const SOCKET_NAME = "api.sock";
/** `sun_path` holds 108 bytes on Linux and 104 on macOS, and a longer path is cut short without an error. */
const LONGEST_PATH = 103;

/** An address of a data folder's API socket, good until `release`. A deep folder is reached through its descriptor. */
export function socketAddress(dataDir: string): { path: string; release(): void } {
  const path = join(dataDir, SOCKET_NAME);
  if (Buffer.byteLength(path) <= LONGEST_PATH) return { path, release() {} };
  const folder = openSync(dataDir, "r");
  return { path: `/proc/self/fd/${folder}/${SOCKET_NAME}`, release: () => closeSync(folder) };
}
