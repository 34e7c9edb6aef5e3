import { networkInterfaces as addressesByInterface } from "node:os";
import { cpu } from "systeminformation/cpu";
import { mem } from "systeminformation/mem";
import { networkInterfaces } from "systeminformation/network-interfaces";
import { osInfo } from "systeminformation/os-info";
import type { Inventory } from "../shared/node.ts";
import { MINOR_INTERFACES } from "./probes/network.ts";

const MOST_INTERFACES = 64;
const MOST_ADDRESSES = 32;

/** Those with an address come first. A card without one is listed too, since it may carry a bridge or a bond. */
async function interfaces(): Promise<Inventory["interfaces"]> {
  // systeminformation keeps only one address of each family.
  const addresses = addressesByInterface();
  return (await networkInterfaces())
    .filter(({ internal }) => !internal)
    .map(({ ifaceName: name, mac }) => ({
      name,
      mac,
      addresses: (addresses[name] ?? [])
        .slice(0, MOST_ADDRESSES)
        .map(({ address, netmask }) => ({ address, mask: netmask })),
    }))
    .filter(
      (each) => !MINOR_INTERFACES.test(each.name) || each.addresses.some(({ address }) => !address.startsWith("fe80:")),
    )
    .sort((a, b) => Math.sign(b.addresses.length) - Math.sign(a.addresses.length))
    .slice(0, MOST_INTERFACES);
}

export async function takeInventory(): Promise<Inventory> {
  const [os, processor, memory, cards] = await Promise.all([osInfo(), cpu(), mem(), interfaces()]);
  return {
    hostname: os.hostname,
    os: {
      platform: os.platform,
      distribution: os.distro,
      release: os.release,
      kernel: os.kernel,
      architecture: os.arch,
    },
    cpu: {
      model: `${processor.manufacturer} ${processor.brand}`.trim(),
      cores: processor.cores,
      physicalCores: processor.physicalCores,
    },
    memoryBytes: memory.total,
    interfaces: cards,
  };
}
