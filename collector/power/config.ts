import { isIPv4 } from "node:net";
import * as z from "zod";
import { duration, parsedBy, pathFrom } from "../../shared/config/fields.ts";
import { secret } from "../../shared/config/secret.ts";
import { subnetOf } from "../../shared/net/interfaces.ts";
import { broadcastOf } from "../../shared/power/magic-packet.ts";
import { Refusal } from "../../shared/refusal.ts";

const port = z.int().min(1).max(65_535);
const word = z.string().regex(/^[^\s-]\S*$/, "must be one word");
const span = duration.refine((ms) => ms >= 100 && ms <= 86_400_000, "must be from 100ms to 1d");
const command = z.string().trim().min(1);

/** As Linux, Windows and switches print it, or bare. */
function parseMac(text: string): string {
  const digits = text.trim().toLowerCase().replaceAll(/[:.-]/g, "");
  if (!/^[0-9a-f]{12}$/.test(digits)) throw new Refusal(`"${text}" is not a MAC address, such as 3c:52:82:0a:1b:2c`);
  if (/^0+$/.test(digits) || parseInt(digits.slice(0, 2), 16) & 1) throw new Refusal(`no card has the MAC ${text}`);
  return digits.match(/../g)!.join(":");
}

function parseAddress(text: string): { address: string; subnet: string } {
  const [, address = "", prefix] = /^([^/]*)\/([89]|[12]\d|30)$/.exec(text.trim()) ?? [];
  if (!isIPv4(address)) {
    throw new Refusal(`"${text}" is not an IPv4 address with a prefix length from 8 to 30, such as 10.10.40.7/23`);
  }
  const subnet = subnetOf(`${address}/${prefix}`);
  if (subnet.startsWith(`${address}/`) || broadcastOf(subnet) === address) {
    throw new Refusal(`${text} names a subnet; write the node's own address before the slash`);
  }
  return { address, subnet };
}

const sshFields = (folder: string) => ({
  user: word.optional().describe("The account to log in to. Default: wakeherd-power"),
  port: port.optional().describe("The SSH port. Default: 22"),
  key: secret(folder).optional().describe("The private key. Without one, nothing is shut down over SSH."),
  commands: z
    .strictObject({
      status: command.optional().describe("Prints lines such as users=0, inhibitors=0 and load=0.05"),
      poweroff: command.optional().describe("Switches the host off"),
      suspend: command.optional().describe("Puts it to sleep"),
    })
    .optional()
    .describe("For hosts without the shipped wakeherd-power script"),
});

const ipmiFields = (folder: string) => ({
  port: port.optional().describe("The BMC's port. Default: 623"),
  user: word.optional().describe("The BMC's user"),
  password: secret(folder).optional().describe("That user's password"),
  cipher: z.int().min(1).max(17).optional().describe("The cipher suite, usually 3 or 17. Default: ipmitool asks."),
});

function nodeFields(folder: string) {
  const bmcHost = z.string().regex(/^(\w|\{name\}|:)([\w.:-]|\{name\})*$/, "must be a host name or an IP address");
  return {
    mac: z.string().transform(parsedBy(parseMac)).optional().describe("For WOL, unless its agent has reported one"),
    address: z
      .string()
      .transform(parsedBy(parseAddress))
      .optional()
      .describe("Such as 10.10.40.7/23. It lists a node that has no agent, or has never been seen."),
    wakeOnLan: z.boolean().optional().describe("Whether its card wakes it, whatever its agent reports"),
    wakeable: z.boolean().optional().describe("Vouches that something will wake it; false keeps it on"),
    suspend: z.boolean().optional().describe("Whether it sleeps instead of powering off"),
    ssh: z.strictObject(sshFields(folder)).optional().describe("What differs from power.ssh"),
    ipmi: z
      .strictObject({ host: bmcHost.describe("Its BMC. {name} stands for the node's name."), ...ipmiFields(folder) })
      .optional()
      .describe("Its BMC, and what differs from power.ipmi"),
  };
}

function powerSchema(folder: string) {
  const path = pathFrom(folder);
  return z
    .strictObject({
      wolPort: port.default(9).describe("The UDP port of magic packets"),
      stagger: duration.prefault("500ms").describe("The time between two wakes in one domain"),
      repeatEvery: span.prefault("10s").describe("How often a magic packet is repeated"),
      ipmiAfter: span.prefault("30s").describe("How long WOL is tried before the BMC is"),
      wakeWithin: span.prefault("5m").describe("The time for a node to come up"),
      offWithin: span.prefault("5m").describe("The time for a node to go dark"),
      lookEvery: span.prefault("2m").describe("How often nodes that are off or have no agent are looked at"),
      hold: duration.prefault("30m").describe("How long a node that a person switched on is left on"),
      suspend: z.boolean().default(false).describe("Whether nodes sleep instead of powering off"),
      inUse: z
        .strictObject({
          load: z.number().positive().default(0.5).describe("The one-minute load average, for the whole machine"),
          cpuPercent: z.number().positive().default(25).describe("How busy its CPU is"),
        })
        .prefault({})
        .describe("Above either, a node is not shut down automatically"),
      ssh: z
        .strictObject({
          ...sshFields(folder),
          knownHosts: path.optional().describe("Host keys, beside those that agents report"),
          timeout: span.prefault("20s").describe("For logging in, and for each command"),
        })
        .prefault({})
        .describe("The login that shuts nodes down"),
      ipmi: z.strictObject(ipmiFields(folder)).prefault({}).describe("Defaults for every node's ipmi"),
    })
    .prefault({});
}

type NodeFields = ReturnType<typeof nodeFields>;

export type PowerConfig = z.output<ReturnType<typeof powerSchema>>;
export type PowerNodeSettings = z.output<z.ZodObject<NodeFields>>;

/** The `power` key of the collector's config. */
export function powerConfig(folder: string): z.ZodType<PowerConfig> {
  return powerSchema(folder);
}

/** Power's keys in each entry under `nodes`. */
export function powerNodeSettings(folder: string): NodeFields {
  return nodeFields(folder);
}
