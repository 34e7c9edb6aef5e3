import type { Secret } from "../../shared/config/secret.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { PowerConfig, PowerNodeSettings } from "./config.ts";
import type { Bmc } from "./ipmi.ts";
import { readKnownHosts } from "./known-hosts.ts";
import { checkPrivateKey } from "./ssh.ts";

export interface Login {
  user: string;
  port: number;
  key: Secret | undefined;
  commands: Record<"status" | "poweroff" | "suspend", string>;
}

export const SHIPPED_COMMANDS = {
  status: "wakeherd-power status",
  poweroff: "wakeherd-power poweroff",
  suspend: "wakeherd-power suspend",
};

/** The config's word on each node, with the fleet's defaults filled in. */
export class Settings {
  readonly power: PowerConfig;
  readonly nodes: ReadonlyMap<string, PowerNodeSettings>;

  /** Refuses now what would otherwise fail only at night, or switch the wrong machine. */
  constructor(power: PowerConfig, nodes: ReadonlyMap<string, PowerNodeSettings>) {
    this.power = power;
    this.nodes = nodes;
    const owners = new Map<string, string>();
    const keys = new Map([[power.ssh.key, "power.ssh.key"]]);
    for (const [name, { mac, address, ssh }] of nodes) {
      const bmc = this.bmc(name);
      if (bmc && !bmc.password)
        throw new Refusal(`${name} has no IPMI password; set one in its "ipmi" or in power.ipmi`);
      if (ssh?.key) keys.set(ssh.key, `the SSH key of ${name}`);
      const claims = [
        mac && `MAC ${mac}`,
        address && `address ${address.address}`,
        bmc && `BMC ${bmc.host}:${bmc.port}`,
      ];
      for (const claim of claims.filter((each) => each !== undefined)) {
        const owner = owners.get(claim);
        if (owner)
          throw new Refusal(`the config gives ${owner} and ${name} the same ${claim}; give each its own entry`);
        owners.set(claim, name);
      }
    }
    for (const [key, where] of keys) if (key) checkPrivateKey(key, where);
    if (power.ssh.knownHosts) readKnownHosts(power.ssh.knownHosts);
  }

  of(name: string): PowerNodeSettings {
    return this.nodes.get(name) ?? {};
  }

  login(name: string): Login {
    const [fleet, own] = [this.power.ssh, this.of(name).ssh];
    return {
      user: own?.user ?? fleet.user ?? "wakeherd-power",
      port: own?.port ?? fleet.port ?? 22,
      key: own?.key ?? fleet.key,
      commands: { ...SHIPPED_COMMANDS, ...fleet.commands, ...own?.commands },
    };
  }

  bmc(name: string): Bmc | undefined {
    const own = this.of(name).ipmi;
    return own && { port: 623, ...this.power.ipmi, ...own, host: own.host.replaceAll("{name}", name) };
  }
}
