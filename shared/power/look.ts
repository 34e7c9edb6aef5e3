import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { promisify } from "node:util";
import { helper } from "../helpers.ts";
import { inSubnet, localAddresses } from "../net/interfaces.ts";
import { codeOf } from "../refusal.ts";
import type { Look } from "./notes.ts";

/** The kernel gives up on ARP after three tries, a second apart. */
const KNOCK_MS = 3500;
export const LONGEST_LOOK_MS = KNOCK_MS + 2000;
const NOBODY_THERE = new Set(["EHOSTUNREACH", "EHOSTDOWN", "ETIMEDOUT"]);
const ARP_COMPLETE = 0x2;

/** What became of a TCP connection, the best first. */
export const KNOCKS = ["open", "refused", "nothing", "unsent"] as const;
export type Knock = (typeof KNOCKS)[number];

function knock(host: string, port: number, localAddress: string | undefined): Promise<Knock> {
  return new Promise((resolve) => {
    const end = (result: Knock): void => {
      socket.destroy();
      resolve(result);
    };
    const socket = connect({ host, port, localAddress, timeout: KNOCK_MS }, () => end("open"));
    // After a stall timers run before sockets are read, so the verdict waits for one more turn of the loop.
    socket.on("timeout", () => setImmediate(end, "nothing"));
    socket.on("error", (error) => {
      const code = codeOf(error) ?? "";
      end(code === "ECONNREFUSED" || code === "ECONNRESET" ? "refused" : NOBODY_THERE.has(code) ? "nothing" : "unsent");
    });
  });
}

/** The best answer from any of a host's addresses. */
export async function knockAny(hosts: readonly string[], port: number, from: string | undefined): Promise<Knock> {
  const knocks = hosts.map((host) => knock(host, port, from));
  const opened = Promise.any(knocks.map(async (each) => ((await each) === "open" ? each : Promise.reject())));
  return opened.catch(async () => {
    const all = await Promise.all(knocks);
    return KNOCKS.find((each) => all.includes(each)) ?? "unsent";
  });
}

/** Node has no ICMP socket. A `ping` that is missing or not allowed counts as no answer. */
async function pings(address: string, from: string | undefined): Promise<boolean> {
  const args = ["-n", "-q", "-c", "1", "-W", "1", ...(from ? ["-I", from] : []), "--", address];
  try {
    const pinging = promisify(execFile)("ping", args, { timeout: 1500 });
    helper(pinging.child);
    await pinging;
    return true;
  } catch {
    return false;
  }
}

/** The MAC that the text of /proc/net/arp has for an address, if its entry is complete. */
export function macInArpTable(table: string, address: string): string | undefined {
  const rows = table.split("\n").map((line) => line.split(/\s+/));
  return rows.find(([ip, , flags]) => ip === address && Number(flags) & ARP_COMPLETE)?.[3];
}

/** An entry is trusted for up to 1.5 base times, is then used for a while in hope, and is then probed: see arp(7). */
function staleMsOn(device: string): number {
  const setting = (name: string): number => Number(readFileSync(`/proc/sys/net/ipv4/neigh/${device}/${name}`, "utf8"));
  const probing = (setting("ucast_solicit") + setting("mcast_resolicit")) * setting("retrans_time_ms");
  return 1.5 * setting("base_reachable_time_ms") + 1000 * setting("delay_first_probe_time") + probing + 2000;
}

function arpEntry(address: string, device: string): Pick<Look, "mac" | "staleMs"> {
  try {
    return { staleMs: staleMsOn(device), mac: macInArpTable(readFileSync("/proc/net/arp", "utf8"), address) };
  } catch {
    return {}; // Without Linux's files this machine sees no more than one on another link would.
  }
}

/** Looks for a host with no privileges. On its own link, the TCP connection is also what makes the kernel ask by ARP. */
export async function lookAt(address: string, port: number, confinedTo?: string): Promise<Look> {
  const knocked = await knock(address, port, confinedTo);
  if (knocked === "unsent") return { sight: "unsure" };
  // On loopback a refusal or an echo comes from this machine's own kernel, and says nothing of the node.
  if (address.startsWith("127.")) return { sight: knocked === "open" ? "answers" : "dark", staleMs: 0 };
  const link = localAddresses(confinedTo).find(({ subnet }) => !subnet.includes(":") && inSubnet(address, subnet));
  // An alias such as eth0:1 has its card's settings.
  const arp = link ? arpEntry(address, link.device.split(":")[0]!) : {};
  if (knocked !== "nothing") return { sight: "answers", ...arp };
  if (arp.staleMs !== undefined && !arp.mac) return { sight: "dark", ...arp };
  return { sight: (await pings(address, confinedTo)) ? "answers" : arp.mac ? "arp" : "dark", ...arp };
}
