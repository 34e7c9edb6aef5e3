import { inSubnet, localAddresses } from "../../shared/net/interfaces.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Card, WakeTarget } from "../../shared/power/notes.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { PowerBook } from "./book.ts";
import type { Settings } from "./settings.ts";

const OWN_ADDRESSES_MS = 10_000;

/** A card as it is to be woken. */
export interface Plug extends Card {
  /** Its MACs are its agent's word, so that another MAC at its address is another machine. */
  reported: boolean;
}

export function targetsOf({ macs, subnet }: Plug): WakeTarget[] {
  return macs.map((mac) => ({ mac, subnet }));
}

function setIn<Key, Value>(map: Map<Key, Set<Value>>, key: Key): Set<Value> {
  if (!map.has(key)) map.set(key, new Set());
  return map.get(key)!;
}

/** Which node is plugged into which subnet, and who is awake there to send a magic packet or look at a neighbour. */
export class Wiring {
  readonly #settings: Settings;
  readonly #book: PowerBook;
  readonly #address: string | undefined;
  readonly #plugs = new Map<NodeId, Plug[]>();
  readonly #members = new Map<string, Set<FleetNode>>();
  readonly #awake = new Map<string, Set<FleetNode>>();
  #own = { at: -Infinity, subnets: new Array<string>(), covers: new Map<string, boolean>() };

  constructor(settings: Settings, book: PowerBook, address: string | undefined) {
    this.#settings = settings;
    this.#book = book;
    this.#address = address;
  }

  /** Call it when a node's state, report, name or operation changes. */
  update(node: FleetNode): void {
    this.remove(node);
    const plugs = this.#plugsOf(node);
    this.#plugs.set(node.id, plugs);
    const isLeaving = (this.#book.underway(node.id)?.action.type ?? "wake") !== "wake";
    const canSend = node.state === "up" && node.approved && this.#book.of(node.id).report && !isLeaving;
    for (const { subnet } of plugs) {
      setIn(this.#members, subnet).add(node);
      if (canSend) setIn(this.#awake, subnet).add(node);
    }
  }

  remove(node: FleetNode): void {
    for (const { subnet } of this.plugs(node)) {
      for (const index of [this.#members, this.#awake]) index.get(subnet)?.delete(node);
    }
    this.#plugs.delete(node.id);
  }

  /** The one through which it reaches the collector comes first. */
  plugs(node: FleetNode): readonly Plug[] {
    return this.#plugs.get(node.id) ?? [];
  }

  /** Those that a magic packet can be addressed to. */
  plugsWithMacs(node: FleetNode): Plug[] {
    return this.plugs(node).filter(({ macs }) => macs.length > 0);
  }

  addressOf(node: FleetNode): string | undefined {
    return this.plugs(node)[0]?.address ?? node.addresses[0];
  }

  members(subnet: string): Iterable<FleetNode> {
    return this.#members.get(subnet) ?? [];
  }

  /** The awake agents of a subnet, but for one. A node that is being shut down is not among them. */
  senders(subnet: string, but?: FleetNode): FleetNode[] {
    return [...(this.#awake.get(subnet) ?? [])].filter((node) => node !== but);
  }

  /** Whether the collector or an agent other than `but` is there to send. */
  isServed(subnet: string, but: FleetNode): boolean {
    const awake = this.#awake.get(subnet);
    return (awake?.size ?? 0) > Number(awake?.has(but) ?? 0) || this.hasCollector(subnet);
  }

  /** Another sender for each `turn`, from the node's own domain if there is one: two sites may use the same subnet. */
  neighbour(node: FleetNode, subnet: string, turn: number): FleetNode | undefined {
    const all = this.senders(subnet, node);
    const near = all.filter(({ domain }) => domain === node.domain);
    const choice = near.length > 0 ? near : all;
    return choice[(node.id + turn) % choice.length];
  }

  hasCollector(subnet: string): boolean {
    if (performance.now() - this.#own.at > OWN_ADDRESSES_MS) {
      const subnets = localAddresses(this.#address).map((local) => local.subnet);
      this.#own = { at: performance.now(), subnets, covers: new Map() };
    }
    const { subnets, covers } = this.#own;
    if (!covers.has(subnet))
      covers.set(
        subnet,
        subnets.some((own) => inSubnet(subnet.split("/")[0]!, own)),
      );
    return covers.get(subnet)!;
  }

  #plugsOf(node: FleetNode): Plug[] {
    const { mac, address, wakeOnLan } = this.#settings.of(node.name);
    const { report, wokeByPacket } = this.#book.of(node.id);
    const isMain = (card: Card): number => Number(card.address === node.addresses[0]);
    const reported = report?.cards.toSorted((a, b) => isMain(b) - isMain(a)) ?? [];
    const declared: Card[] = address ? [{ device: "its card", ...address, macs: [], wakeOnLan: "unknown" }] : [];
    return (reported.length > 0 ? reported : declared).map((card, index) => {
      const isVouched = index === 0 && card.wakeOnLan === "unknown" && Boolean(mac ?? wokeByPacket);
      return {
        ...card,
        macs: card.macs.length === 0 && mac && index === 0 ? [mac] : card.macs,
        reported: card.macs.length > 0,
        wakeOnLan: wakeOnLan === false ? "off" : wakeOnLan || isVouched ? "on" : card.wakeOnLan,
      };
    });
  }
}
