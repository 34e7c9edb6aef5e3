import { isIP } from "node:net";
import type { Heard } from "../../shared/doctor/checkup.ts";
import { localAddresses } from "../../shared/net/interfaces.ts";
import { Datagrams } from "../../shared/wire/datagram.ts";
import { Multicast } from "../multicast.ts";

const TRIES = 6;
const TRY_MS = 500;
const QUIET = { info() {}, warn() {}, error() {} };

/** Asks the group for a domain's aggregator, as an agent does when it starts. `from` is the address that answered. */
export function askGroup(
  fingerprint: string,
  domain: string,
  confinedTo: string | undefined,
): Promise<{ heard: Heard; from?: string }> {
  const addresses = localAddresses(confinedTo);
  if (!addresses.some(({ address }) => isIP(address) === 4)) return Promise.resolve({ heard: "no-ipv4" });
  const datagrams = new Datagrams(fingerprint);
  const isAnswer = (bytes: Buffer): boolean => {
    try {
      const datagram = datagrams.decode(bytes);
      return datagram.domain === domain && datagram.announcement.length > 0;
    } catch {
      return false; // Other fleets share the group.
    }
  };
  return new Promise((resolve) => {
    const end = (heard: Heard, from?: string): void => {
      clearInterval(timer);
      group.close();
      resolve({ heard, from });
    };
    const group = new Multicast(QUIET, (bytes, from) => {
      if (isAnswer(bytes)) end(addresses.some(({ address }) => address === from) ? "itself" : "neighbour", from);
    });
    let tries = 0;
    const ask = (): void => (tries++ < TRIES ? group.send(datagrams.encode({ domain, solicit: true })) : end("nobody"));
    const timer = setInterval(ask, TRY_MS);
    group.join(addresses, confinedTo !== undefined);
    ask();
  });
}
