import { isEmergency, type PowerAction } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Look } from "../../shared/power/notes.ts";
import { iso } from "../../shared/time-text.ts";
import { refuse, wait } from "../actions/checks.ts";
import type { Terms } from "../actions/switchboard.ts";
import type { Note } from "../actions/turn.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { PowerBook } from "./book.ts";
import type { Settings } from "./settings.ts";
import { reportedUse, signOfUse, type Reason } from "./use.ts";
import type { Plug, Wiring } from "./wiring.ts";

const canWake = ({ macs, wakeOnLan }: Plug): boolean => macs.length > 0 && wakeOnLan === "on";

/** Whether users, load and a person's hold keep this shutdown waiting. */
export function heedsUse(action: PowerAction, { automatic, force }: Terms): boolean {
  return automatic && !force && !isEmergency(action);
}

/** Why a node must not be switched, from what is known now. */
export class Guards {
  /** What the last look over SSH found on nodes that it kept on. */
  readonly findings = new Map<NodeId, Reason>();
  readonly #arpOnly = new WeakSet<FleetNode>();
  readonly #settings: Settings;
  readonly #book: PowerBook;
  readonly #wiring: Wiring;

  constructor(settings: Settings, book: PowerBook, wiring: Wiring) {
    this.#settings = settings;
    this.#book = book;
    this.#wiring = wiring;
  }

  /** Takes note of a settled look at a node. */
  saw(node: FleetNode, sight: Look["sight"]): void {
    if (sight === "arp") this.#arpOnly.add(node);
    else this.#arpOnly.delete(node);
  }

  objection(node: FleetNode, action: PowerAction, terms: Terms, now: number): Note | undefined {
    const lack = this.#lack(node, action, terms);
    if (lack) return refuse("not-offered", lack);
    if (action.type !== "shutdown" || node.state === "off" || terms.force || isEmergency(action)) return undefined;
    const kept = (terms.automatic ? this.#inUse(node, now) : undefined) ?? this.#lastWay(node);
    if (!kept) return undefined;
    return terms.automatic ? wait(kept.code, kept.reason) : refuse(kept.code, `${kept.reason}; --force passes this`);
  }

  /** Why nothing could wake the node, were it off now. For one that `isOff` already, a card that may work is worth a try. */
  unwakeable(node: FleetNode, isOff = false): string | undefined {
    const { wakeable, ipmi, wakeOnLan } = this.#settings.of(node.name);
    if (wakeable === false) return "the config says that it cannot be woken";
    if (wakeable || ipmi) return undefined;
    const plugs = this.#wiring.plugsWithMacs(node);
    const [main] = plugs;
    if (!main) return 'no MAC and IPv4 subnet are known for it; give its "mac" and "address" in the config';
    const ready = plugs.filter((plug) => canWake(plug) || (isOff && plug.wakeOnLan === "unknown"));
    if (ready.some(({ subnet }) => this.#wiring.isServed(subnet, node))) return undefined;
    if (ready[0]) return `no other agent is awake in ${ready[0].subnet} to send it a magic packet`;
    if (wakeOnLan === false) return "the config says that its card does not wake it";
    if (main.wakeOnLan === "off") return `Wake-on-LAN is disabled on ${main.device} (ethtool -s ${main.device} wol g)`;
    return `the Wake-on-LAN setting of ${main.device} cannot be read; if it works, set "wakeOnLan": true for the node`;
  }

  #lack(node: FleetNode, action: PowerAction, terms: Terms): string | undefined {
    const { ipmi } = this.#settings.of(node.name);
    if (action.type === "power-cycle") return ipmi ? undefined : 'the config gives the node no "ipmi"';
    if (action.type === "wake") {
      const hasWay = ipmi || node.state === "up" || this.#wiring.plugsWithMacs(node).length > 0;
      return hasWay ? undefined : 'no MAC is known for it; give its "mac" and "address", or "ipmi", in the config';
    }
    const hasSsh = this.#settings.login(node.name).key && this.#wiring.addressOf(node);
    // A BMC cannot tell who is using the machine.
    const hasWay = hasSsh || node.state === "off" || (ipmi && !heedsUse(action, terms) && !action.suspend);
    return hasWay
      ? undefined
      : "shutdown needs the node's address, and a key under power.ssh in the collector's config";
  }

  #inUse(node: FleetNode, now: number): Reason | undefined {
    const { hold } = this.#book.of(node.id);
    if (hold && now < hold.until) {
      return { code: "held", reason: `it is held on until ${iso(hold.until)}, for ${hold.by}` };
    }
    if (node.state === "silent" && this.#arpOnly.has(node)) {
      return { code: "other-system", reason: "it answers only ARP, so another system may be running on it" };
    }
    return signOfUse(reportedUse(node), this.#settings.power.inUse) ?? this.findings.get(node.id);
  }

  #lastWay(node: FleetNode): Reason | undefined {
    const why = this.unwakeable(node);
    if (why) return { code: "unwakeable", reason: `nothing could wake it again: ${why}` };
    const wiring = this.#wiring;
    const isCutOff = (other: FleetNode): boolean => {
      const { wakeable, ipmi } = this.#settings.of(other.name);
      const ready = wiring.plugs(other).filter(canWake);
      const isAway = other.state === "off" || other.state === "waking" || this.#book.underway(other.id);
      const needsPacket = other !== node && isAway && !wakeable && !ipmi && ready.length > 0;
      return Boolean(needsPacket) && !ready.some(({ subnet }) => wiring.isServed(subnet, node));
    };
    for (const { subnet } of node.agentless ? [] : wiring.plugs(node)) {
      const other = wiring.isServed(subnet, node) ? undefined : [...wiring.members(subnet)].find(isCutOff);
      if (other)
        return { code: "last-sender", reason: `it is the last node in ${subnet} that could wake ${other.name}` };
    }
    return undefined;
  }
}
