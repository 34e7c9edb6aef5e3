import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { socketAddress } from "./socket-address.ts";

/** Puts `server` on the data folder's socket, which only the collector's account and root can open. Returns its end. */
export async function listenLocally(server: Server, dataDir: string): Promise<() => Promise<void>> {
  const address = socketAddress(dataDir);
  try {
    // The caller has locked the folder, so a socket that is already there was left by a crash.
    rmSync(address.path, { force: true });
    // A chmod alone would leave a moment in which others could connect.
    const umask = process.umask(0o077);
    server.listen(address.path);
    process.umask(umask);
    await once(server, "listening");
    chmodSync(address.path, 0o600);
  } catch (error) {
    address.release();
    throw new Refusal(`cannot create the API socket in ${dataDir}: ${messageOf(error)}`);
  }
  return async () => {
    const closed = once(server.close(), "close");
    server.closeAllConnections();
    await closed;
    address.release();
  };
}
