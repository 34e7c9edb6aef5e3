import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { codeOf, Refusal } from "../../shared/refusal.ts";
import { AGENT_PORT, COLLECTOR_PORT } from "../../shared/wire/protocol.ts";

/** A demo holds this port on each of its addresses, so that two that start together never pick the same. */
const CLAIM_PORT = 7415;
const VIEW_PORT = 7411;
export const SAMPLE_PORT = 7416;
export const SSH_PORT = 7417;

async function listen(host: string, port: number): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy()).listen({ host, port });
  try {
    await once(server, "listening");
    return server.unref();
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE") return undefined;
    if (codeOf(error) !== "EADDRNOTAVAIL") throw error;
    throw new Refusal(`the demo needs the loopback address ${host}; on macOS, run: sudo ifconfig lo0 alias ${host}`);
  }
}

/** Claims an address until this process ends, if these ports are free on it. */
async function claim(host: string, ports: readonly number[]): Promise<boolean> {
  const held = await listen(host, CLAIM_PORT);
  if (!held) return false;
  for (const port of ports) {
    const trial = await listen(host, port);
    await once((trial ?? held).close(), "close");
    if (!trial) return false;
  }
  return true;
}

/** Loopback addresses that no daemon and no other demo uses. */
export async function claimAddresses(count: number): Promise<string[]> {
  const claimed: string[] = [];
  for (let last = 101; last < 255 && claimed.length < count; last++) {
    const address = `127.0.0.${last}`;
    if (await claim(address, [COLLECTOR_PORT, AGENT_PORT, SAMPLE_PORT, SSH_PORT])) claimed.push(address);
  }
  if (claimed.length === count) return claimed;
  throw new Refusal(
    `the demo needs ${count} loopback addresses with ports ${COLLECTOR_PORT} and ${AGENT_PORT} free, and found ` +
      `${claimed.length}; stop other demos, and any collector or agent that runs here without --address`,
  );
}

/** The view's usual address if it is free, or else one with a port of the system's choice. */
export async function claimView(): Promise<string> {
  return `127.0.0.1:${(await claim("127.0.0.1", [VIEW_PORT])) ? VIEW_PORT : 0}`;
}
