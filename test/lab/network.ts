import type { Holder } from "./holder.ts";

/** A host's card on subnet S, which is 10.S.0.0/24 and fd00:S::/64 with the router at 1. */
export interface Card {
  device: string;
  subnet: number;
  mac: string;
  address: string;
  address6: string;
  /** The switch's end of the cable. */
  port: string;
}

/** What the network needs to know of a host. Its network namespace has its name. */
export interface Attached {
  name: string;
  cards: readonly Card[];
}

/** Ends one fault. */
export type Heal = () => Promise<void>;

const hex = (byte: number) => byte.toString(16).padStart(2, "0");

export function addressesOf(subnet: number, number: number): Pick<Card, "address" | "address6"> {
  return { address: `10.${subnet}.0.${number}`, address6: `fd00:${subnet}::${number}` };
}

/** Commands for `ip -batch` that configure a host's cards. The first one holds the default routes. */
export function upCommands(cards: readonly Card[]): string {
  const router = addressesOf(cards[0]!.subnet, 1);
  return [
    "link set lo up",
    ...cards.flatMap(({ device, address, address6 }) => [
      `link set ${device} up`,
      `address replace ${address}/24 broadcast + dev ${device}`,
      `address replace ${address6}/64 dev ${device} nodad`,
    ]),
    `route replace default via ${router.address}`,
    `route replace default via ${router.address6}\n`,
  ].join("\n");
}

export function downCommands(cards: readonly Card[]): string {
  return cards.map(({ device }) => `link set ${device} down\naddress flush dev ${device}\n`).join("");
}

/** A switch for each subnet, a router between them that passes no multicast or broadcast, and their faults. */
export class Network {
  readonly #holder: Holder;
  readonly #switches = new Map<number, Promise<unknown>>();
  #faults = 0;

  constructor(holder: Holder) {
    this.#holder = holder;
  }

  /** Makes a host's network namespace, with a card on each of the subnets. */
  async attach(name: string, number: number, subnets: readonly number[]): Promise<Card[]> {
    await Promise.all(subnets.map((subnet) => this.#switchOf(subnet)));
    const cards = subnets.map((subnet, index) => ({
      device: `eth${index}`,
      subnet,
      mac: `02:00:00:${hex(subnet)}:${hex(index)}:${hex(number)}`,
      port: `port${number}-${index}`,
      ...addressesOf(subnet, number),
    }));
    const cables = cards.map(
      ({ device, subnet, mac, port }) =>
        `ip link add ${port} master switch${subnet} up type veth peer name ${device} address ${mac} netns ${name}`,
    );
    await this.#holder.exec([`ip netns add ${name}`, ...cables].join("\n"));
    return cards;
  }

  /** Takes the carrier from all of a host's cards. They keep their addresses. */
  async pullCable({ cards }: Attached): Promise<Heal> {
    const set = async (state: string) => {
      await this.#holder.exec(cards.map(({ port }) => `ip link set ${port} ${state}`).join("\n"));
    };
    await set("down");
    return () => set("up");
  }

  /** A one-way partition: nothing that the senders send from their present addresses reaches the receivers. */
  block(senders: readonly Attached[], receivers: readonly Attached[]): Promise<Heal> {
    const cards = senders.flatMap((host) => host.cards);
    return this.#drop(receivers, [
      `ip saddr { ${cards.map((card) => card.address).join(", ")} }`,
      `ip6 saddr { ${cards.map((card) => card.address6).join(", ")} }`,
    ]);
  }

  async partition(oneSide: readonly Attached[], otherSide: readonly Attached[]): Promise<Heal> {
    const heals = await Promise.all([this.block(oneSide, otherSide), this.block(otherSide, oneSide)]);
    return async () => {
      await Promise.all(heals.map((heal) => heal()));
    };
  }

  /** Loses a share of the packets that reach the hosts, at random. */
  lose(percent: number, receivers: readonly Attached[]): Promise<Heal> {
    return this.#drop(receivers, [`numgen random mod 10000 <= ${Math.round(percent * 100) - 1}`]);
  }

  dropMulticast(receivers: readonly Attached[]): Promise<Heal> {
    // IPv6 finds its neighbours by multicast, which even a bad switch lets through.
    return this.#drop(receivers, ["ip daddr 224.0.0.0/4", "ip6 daddr ff00::/8 meta l4proto udp"]);
  }

  /** Packets are dropped as they arrive, so the sender gets no error, as on a real network. */
  async #drop(receivers: readonly Attached[], matches: string[]): Promise<Heal> {
    const table = `table inet fault${++this.#faults}`;
    const apply = async (script: string) => {
      const nft = ({ name }: Attached) => ["nsenter", `--net=/run/netns/${name}`, "nft", script];
      await Promise.all(receivers.map((host) => this.#holder.exec(nft(host))));
    };
    const rules = matches.map((match) => `iifname != lo ${match} drop;`).join(" ");
    await apply(`${table} { chain arriving { type filter hook prerouting priority raw; ${rules} }; }`);
    return () => apply(`delete ${table}`);
  }

  #switchOf(subnet: number): Promise<unknown> {
    const { address, address6 } = addressesOf(subnet, 1);
    const made =
      this.#switches.get(subnet) ??
      this.#holder.exec(`
        ip link add switch${subnet} address 02:00:00:${hex(subnet)}:00:01 up type bridge mcast_snooping 0
        ip address add ${address}/24 dev switch${subnet}
        ip address add ${address6}/64 dev switch${subnet} nodad`);
    this.#switches.set(subnet, made);
    return made;
  }
}
