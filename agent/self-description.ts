import { hostname } from "node:os";
import type { LocalAddress } from "../shared/net/interfaces.ts";
import type { Inventory, Offer } from "../shared/node.ts";
import { checkedNodeName, machineBoot, MOST_ADDRESSES, type Description } from "../shared/wire/description.ts";
import type { AgentConfig } from "./config.ts";
import type { Identity } from "./identity.ts";

export interface Circumstances {
  given: Identity["given"];
  /** Through which the collector was reached when the node joined. */
  subnet: string | undefined;
  addresses: readonly LocalAddress[];
  config: Pick<AgentConfig, "labels" | "aggregator">;
  offer: Offer;
  inventory: Inventory | undefined;
}

export function describeSelf({ given, subnet, addresses, config, offer, inventory }: Circumstances): Description {
  const ordered = addresses.toSorted((a, b) => Number(b.subnet === subnet) - Number(a.subnet === subnet));
  return {
    name: given.name ?? checkedNodeName(hostname().split(".")[0]!),
    domain: given.domain ?? ordered[0]?.subnet ?? subnet ?? "local",
    labels: config.labels,
    addresses: ordered.slice(0, MOST_ADDRESSES).map(({ address }) => address),
    // A process that stands in for a machine, as in the demo, starts and stops apart from the kernel that it runs on.
    machineBoot: process.env.WAKEHERD_BOOT_ID ?? machineBoot(),
    mayAggregate: config.aggregator,
    offer,
    inventory,
  };
}
