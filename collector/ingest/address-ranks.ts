import { bareAddress } from "../../shared/net/interfaces.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { Rank } from "./turnstile.ts";

const VALID_MS = 1000;

/** Who is likely to be calling from an address. Nothing is proved yet, so this decides only who goes first. */
export function addressRanks(fleet: Pick<Fleet, "all">): (address: string) => Rank {
  const ranks = new Map<string, Rank>();
  let madeAt = -Infinity;
  return (address) => {
    if (performance.now() - madeAt > VALID_MS) {
      madeAt = performance.now();
      ranks.clear();
      for (const { addresses, role } of fleet.all()) {
        for (const own of addresses) {
          if (role === "aggregator") ranks.set(own, "aggregator");
          else if (!ranks.has(own)) ranks.set(own, "node");
        }
      }
    }
    return ranks.get(bareAddress(address)) ?? "stranger";
  };
}
