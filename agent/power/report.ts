import { join } from "node:path";
import { localAddresses } from "../../shared/net/interfaces.ts";
import type { Card } from "../../shared/power/notes.ts";
import { namesIn, textOf } from "./files.ts";

const MOST_CARDS = 8;

/** What `ethtool DEVICE` prints with root's rights, or nothing. */
export type Ethtool = (device: string) => Promise<string>;

/** The devices at the bottom of a stack of bridges, bonds and VLANs. Guests' taps have no `device` behind them. */
function physicalUnder(net: string, device: string): string[] {
  const names = namesIn(join(net, device)) ?? [];
  if (names.includes("device")) return [device];
  return names.filter((name) => name.startsWith("lower_")).flatMap((name) => physicalUnder(net, name.slice(6)));
}

/** Without ethtool, the driver still tells the kernel whether the card may wake the machine at all. */
async function wakeOnLanOf(net: string, device: string, ethtool: Ethtool | undefined): Promise<Card["wakeOnLan"]> {
  const modes = /^\s*Wake-on: (\w+)/m.exec((await ethtool?.(device)) ?? "")?.[1];
  if (modes) return modes.includes("g") ? "on" : "off";
  const wakeup = textOf(join(net, device, "device/power/wakeup"));
  return wakeup === "enabled" ? "on" : wakeup === "disabled" ? "off" : "unknown";
}

export async function readCards(sysfs: string, confinedTo: string | undefined, ethtool?: Ethtool): Promise<Card[]> {
  const net = join(sysfs, "class/net");
  const cards: Card[] = [];
  for (const local of localAddresses(confinedTo).slice(0, MOST_CARDS)) {
    if (local.address.includes(":")) continue;
    const device = local.device.split(":")[0]!;
    const physical = physicalUnder(net, device).slice(0, MOST_CARDS);
    // A card in a bond takes the bond's address, and gets its own back when the machine is off.
    const files = [
      `${device}/address`,
      ...physical.flatMap((each) => [`${each}/address`, `${each}/bonding_slave/perm_hwaddr`]),
    ];
    const macs = files
      .map((file) => textOf(join(net, file)) ?? "")
      .filter((mac) => mac.length === 17 && /[^0:]/.test(mac));
    const settings = await Promise.all(physical.map((each) => wakeOnLanOf(net, each, ethtool)));
    const allOff = settings.length > 0 && settings.every((setting) => setting === "off");
    const wakeOnLan = settings.includes("on") ? "on" : allOff ? "off" : "unknown";
    cards.push({ ...local, macs: [...new Set(macs)], wakeOnLan });
  }
  return cards;
}

export function readHostKeys(folder: string): string[] {
  return (namesIn(folder) ?? [])
    .filter((name) => /^ssh_host_\w+_key\.pub$/.test(name))
    .flatMap((name) => textOf(join(folder, name))?.split(/\s+/)[1] ?? []);
}
