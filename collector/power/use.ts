import { printable } from "../../shared/printable.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { freshNumber } from "../fleet/latest.ts";
import type { PowerConfig } from "./config.ts";

export interface Reason {
  code: string;
  reason: string;
}

/** Signs that a machine is in use. One that is missing is unknown, and never taken for none. */
export interface Use {
  users?: number;
  inhibitors?: number;
  load?: number;
  cpuPercent?: number;
  /** Only `wakeherd-power status` gives these. */
  who?: string;
  inhibitedBy?: string;
  boot?: string;
}

export function reportedUse(node: FleetNode): Use {
  if (node.state !== "up") return {};
  return {
    users: freshNumber(node, "users.loggedIn"),
    inhibitors: freshNumber(node, "power.inhibitors"),
    load: freshNumber(node, "load.one"),
    cpuPercent: freshNumber(node, "cpu.busyPercent"),
  };
}

/** Reads the `key=value` lines of `wakeherd-power status`, among whatever else a login prints. */
export function parseStatus(text: string): Use {
  const field = (key: string): string | undefined => new RegExp(`^${key}=(.+)$`, "m").exec(text)?.[1]?.trim();
  const words = (key: string): string | undefined => field(key) && printable(field(key)!.slice(0, 200));
  const number = (key: string): number | undefined =>
    /^\d+(\.\d+)?$/.test(field(key) ?? "") ? Number(field(key)) : undefined;
  return {
    users: number("users"),
    inhibitors: number("inhibitors"),
    load: number("load"),
    who: words("who"),
    inhibitedBy: words("inhibited-by"),
    boot: field("boot"),
  };
}

export function signOfUse(use: Use, limits: PowerConfig["inUse"]): Reason | undefined {
  const { users = 0, inhibitors = 0, load = 0, cpuPercent = 0 } = use;
  if (users > 0) {
    const people = users === 1 ? "a user is" : `${users} users are`;
    return { code: "user", reason: `${people} logged in${use.who ? `: ${use.who}` : ""}` };
  }
  if (inhibitors > 0) {
    return {
      code: "inhibitor",
      reason: `a systemd inhibitor is held${use.inhibitedBy ? ` by ${use.inhibitedBy}` : ""}`,
    };
  }
  if (load > limits.load) return { code: "load", reason: `its load is ${load}, above ${limits.load}` };
  if (cpuPercent <= limits.cpuPercent) return undefined;
  return { code: "load", reason: `its CPU is ${Math.round(cpuPercent)}% busy, above ${limits.cpuPercent}%` };
}

/**
 * The last word before an automatic shutdown, from the agent's facts and the host's own answer. Either may show a
 * user or an inhibitor; for load the agent is believed, since logging in makes some.
 */
export function reasonToStayOn(reported: Use, asked: Use, limits: PowerConfig["inUse"]): Reason | undefined {
  const load = reported.load ?? asked.load;
  const sign = signOfUse({ ...asked, load }, limits) ?? signOfUse(reported, limits);
  if (sign) return sign;
  const known = { users: reported.users ?? asked.users, inhibitors: reported.inhibitors ?? asked.inhibitors, load };
  const missing = Object.entries(known).flatMap(([name, value]) => (value === undefined ? name : []));
  if (missing.length === 0) return undefined;
  const reason = `neither an agent nor the status command over SSH tells of its ${missing.join(", ")}`;
  return { code: "use-unknown", reason };
}
