import { once } from "node:events";
import { mkdirSync, statSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../shared/log.ts";
import { Unicast } from "../shared/net/unicast.ts";
import { codeOf, Refusal } from "../shared/refusal.ts";
import { AGENT_PORT } from "../shared/wire/protocol.ts";

/** Makes the data folder, and holds a name that the kernel frees when this process ends, however it ends. */
export async function claimDataFolder(dataDir: string): Promise<void> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  if (process.platform !== "linux") return;
  const { dev, ino } = statSync(dataDir, { bigint: true });
  const claim = createServer((socket) => socket.destroy()).unref();
  await once(claim.listen(`\0wakeherd-agent-${dev}-${ino}`), "listening").catch((error: unknown) => {
    throw codeOf(error) === "EADDRINUSE" ? new Refusal(`another agent is running on ${dataDir}`) : error;
  });
}

/** Opens the agent's TCP and UDP port, waiting for `address` if the network is not up yet. */
export async function openPorts(
  address: string | undefined,
  log: Log,
  signal: AbortSignal,
): Promise<{ server: Server; unicast: Unicast }> {
  for (;;) {
    const server = createServer({ noDelay: true });
    try {
      await once(server.listen({ port: AGENT_PORT, host: address, backlog: 2048 }), "listening");
      server.on("error", (error) => log.warn(`cannot accept a connection: ${error.message}`));
      return { server, unicast: await Unicast.open(address, AGENT_PORT) };
    } catch (error) {
      server.close();
      if (codeOf(error) === "EADDRINUSE") {
        throw new Refusal(`port ${AGENT_PORT} is taken, probably by another agent; give each its own --address`);
      }
      if (codeOf(error) !== "EADDRNOTAVAIL") throw error;
      log.warn(`waiting for this machine to have the address ${address}`);
      await sleep(1000, undefined, { signal });
    }
  }
}
