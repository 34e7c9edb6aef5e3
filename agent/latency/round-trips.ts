import { connect } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { AGENT_PORT } from "../../shared/wire/protocol.ts";

const PASSES = 7;
/** Passes are spread out, so that one busy moment does not spoil them all. */
const BETWEEN_PASSES_MS = 20;
const LAST_PASS_BEGINS_MS = 3000;
/** Long enough for the kernel to repeat a lost first packet. */
const CONNECT_WITHIN_MS = 1500;
/** Peers are timed one at a time, but a far or dead one holds up the next for no longer than this. */
const NEXT_AFTER_MS = 10;

/** The peer's kernel answers a TCP handshake, so how busy its agent is does not count. */
function handshake(host: string, localAddress: string | undefined): Promise<number> {
  return new Promise((resolve) => {
    const finish = (ms: number): void => {
      clearTimeout(timer);
      socket.destroy();
      resolve(ms);
    };
    // After a stall timers run before sockets are read, so the verdict waits for one more turn of the loop.
    const timer = setTimeout(() => setImmediate(finish, Infinity), CONNECT_WITHIN_MS);
    const socket = connect({ host, port: AGENT_PORT, localAddress });
    const began = performance.now();
    socket.on("connect", () => finish(performance.now() - began)).on("error", () => finish(Infinity));
  });
}

/** The least of several round trips to each address in ms, or `null` where no connection came about. */
export async function roundTrips(
  addresses: readonly string[],
  localAddress: string | undefined,
  stop: AbortSignal,
): Promise<(number | null)[]> {
  const least = addresses.map(() => Infinity);
  const began = performance.now();
  for (let pass = 0; pass < PASSES && performance.now() - began < LAST_PASS_BEGINS_MS; pass++) {
    const tries: Promise<unknown>[] = [];
    for (const [index, address] of addresses.entries()) {
      if (stop.aborted || (pass > 0 && least[index] === Infinity)) continue;
      tries.push(handshake(address, localAddress).then((ms) => (least[index] = Math.min(least[index]!, ms))));
      await Promise.race([tries.at(-1), pause(NEXT_AFTER_MS)]);
    }
    await Promise.all([...tries, pause(BETWEEN_PASSES_MS)]);
  }
  return least.map((ms) => (ms === Infinity ? null : Number(ms.toFixed(3))));
}
