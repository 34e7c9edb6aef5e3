import { BlockList, isIP, SocketAddress } from "node:net";
import { networkInterfaces } from "node:os";
import { Refusal } from "../refusal.ts";

export interface LocalAddress {
  device: string;
  address: string;
  /** Such as `10.10.40.0/23`. */
  subnet: string;
}

/** Bridges and links that lead only to guests of this machine. Every host may have the same address on them. */
const GUEST_DEVICE =
  /^(docker\d|br-[0-9a-f]{12}|virbr|vboxnet|vmnet|lx[cd]br|incusbr|podman|cni|flannel|cali|kube-|v[ez]-)/;

export const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

function groupsOf(address: string): number[] {
  if (isIP(address) === 4) return address.split(".").map(Number);
  const [head = [], tail = []] = address.split("::").map((part) => part.split(":").filter(Boolean));
  const zeros = Array<string>(8 - head.length - tail.length).fill("0");
  return [...head, ...zeros, ...tail].map((group) => parseInt(group, 16));
}

export function subnetOf(cidr: string): string {
  const [address = "", prefix] = cidr.split("/");
  const width = isIP(address) === 4 ? 8 : 16;
  const groups = groupsOf(address).map((group, index) => {
    const dropped = Math.min(width, Math.max(0, (index + 1) * width - Number(prefix)));
    return (group >> dropped) << dropped;
  });
  if (width === 8) return `${groups.join(".")}/${prefix}`;
  const network = new SocketAddress({ address: groups.map((group) => group.toString(16)).join(":"), family: "ipv6" });
  return `${network.address}/${prefix}`;
}

export function inSubnet(address: string, subnet: string): boolean {
  const [network = "", prefix] = subnet.split("/");
  const list = new BlockList();
  list.addSubnet(network, Number(prefix), familyOf(network));
  return list.check(address, familyOf(address));
}

/** Without the port that some proxies add, a zone, or the IPv6 form in which a dual-stack socket gives IPv4. */
export function bareAddress(text: string): string {
  const [, bracketed, dotted] = /^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/.exec(text.trim()) ?? [];
  return (bracketed ?? dotted ?? text.trim()).replace(/^::ffff:(?=\d+\.)|%.*/i, "");
}

/** For `--address`. */
export function checkedAddress(text: string): string {
  if (!isIP(text)) throw new Refusal(`"${text}" is not an IP address`);
  const { address } = new SocketAddress({ address: text, family: familyOf(text) });
  if (address === "0.0.0.0" || address === "::") throw new Refusal("leave the option out to use every address");
  return address;
}

/** The addresses at which other machines can reach this one, IPv4 first; or only `confinedTo`, if that is given. */
export function localAddresses(confinedTo?: string, devices = networkInterfaces()): LocalAddress[] {
  const all = Object.entries(devices).flatMap(([device, entries = []]) =>
    entries.flatMap(({ address, cidr, internal }) =>
      cidr ? [{ device, address, subnet: subnetOf(cidr), internal }] : [],
    ),
  );
  if (confinedTo !== undefined) {
    // Loopback answers for its whole subnet, though only one address is listed.
    const home =
      all.find(({ address }) => address === confinedTo) ??
      all.find(({ subnet, internal }) => internal && inSubnet(confinedTo, subnet));
    return home ? [{ device: home.device, address: confinedTo, subnet: home.subnet }] : [];
  }
  return all
    .filter(
      ({ device, address, internal }) =>
        !internal && !GUEST_DEVICE.test(device) && !/^(fe80:|169\.254\.)/.test(address),
    )
    .sort((a, b) => isIP(a.address) - isIP(b.address))
    .map(({ device, address, subnet }) => ({ device, address, subnet }));
}

/** `host:port` as it stands in a URL. */
export function hostAndPort(host: string, port: number): string {
  return isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
}
