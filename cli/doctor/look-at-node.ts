import { existsSync } from "node:fs";
import { readAgentConfig, type AgentConfig } from "../../agent/config.ts";
import { defaultAgentConfig } from "../../agent/defaults.ts";
import { lookAtEffector } from "../../agent/doctor/effector.ts";
import { askGroup } from "../../agent/doctor/group.ts";
import { askRootEffector } from "../../agent/effectors/root-client.ts";
import { readIdentity, type Identity } from "../../agent/identity.ts";
import { textOf } from "../../agent/power/files.ts";
import { readCards, readHostKeys, type Ethtool } from "../../agent/power/report.ts";
import type { DiskSight, EffectorSight, Heard } from "../../shared/doctor/checkup.ts";
import { lookAtDisk } from "../../shared/doctor/disk.ts";
import { localAddresses } from "../../shared/net/interfaces.ts";
import { Reach } from "../../shared/net/reach.ts";
import { Unicast } from "../../shared/net/unicast.ts";
import { knockAny, type Knock } from "../../shared/power/look.ts";
import type { Card } from "../../shared/power/notes.ts";
import { messageOf } from "../../shared/refusal.ts";
import { Datagrams, pingKeysOf } from "../../shared/wire/datagram.ts";
import { AGENT_PORT } from "../../shared/wire/protocol.ts";
import { fingerprintOf, parseToken } from "../../shared/wire/token.ts";
import { lookAtCollector, type CollectorSight } from "./call-collector.ts";
import { processIds, type AgentSetup } from "./find-agent.ts";

const POWER_KEYS = "/var/lib/wakeherd-power/.ssh/authorized_keys";
const PINGS = 5;

/** What was found on this machine. A look that could not be taken is missing. */
export interface MachineSight {
  data: string;
  setup: Pick<AgentSetup, "pid" | "unit" | "address">;
  joined: boolean;
  /** Why the config, the identity or the token cannot be read. */
  unreadable: string[];
  lacksAddress: boolean;
  /** Whether anything listens on the agent's port, and whether this node's agent answers a ping there. */
  ownPort?: { tcp: Knock; answers: boolean | undefined } | undefined;
  collector?: (CollectorSight & { port: number }) | undefined;
  multicast?: Heard | undefined;
  aggregator?: Knock | undefined;
  cards: Card[];
  /** Missing if the node has not been set up for shutdowns. */
  ssh?: { hasKey: boolean; hostKeys: number; serverRuns: boolean } | undefined;
  effector?: EffectorSight | undefined;
  disk?: DiskSight | undefined;
}

/** The collector's own ping, which asks for nothing but the answer. */
async function answersPing({ node, key, ca }: Identity, address: string): Promise<boolean> {
  const [datagrams, keys] = [new Datagrams(fingerprintOf(ca)), pingKeysOf(key)];
  const unicast = await Unicast.open(address, 0);
  const reach = new Reach(unicast, address);
  unicast.on("datagram", () => reach.ponged(node));
  const ping = datagrams.ping(keys, { node, time: Date.now(), unheardMs: 0 });
  let answers = false;
  // A busy agent is not a hung one.
  for (let tries = 0; tries < PINGS && !answers; tries++)
    answers = (await reach.probe(node, [address], ping)) === "agent";
  unicast.close();
  return answers;
}

async function lookAtOwnPort({ pid, address = "127.0.0.1" }: AgentSetup, identity: Identity | undefined) {
  const tcp = await knockAny([address], AGENT_PORT, address);
  return { tcp, answers: pid !== undefined && identity ? await answersPing(identity, address) : undefined };
}

async function lookAtSsh({ address = "127.0.0.1", hostKeys }: AgentSetup): Promise<MachineSight["ssh"]> {
  if (!existsSync("/var/lib/wakeherd-power")) return undefined;
  // sshd may listen on another port, and under socket activation it has no process.
  const hasProcess = processIds().some((pid) => textOf(`/proc/${pid}/comm`) === "sshd");
  const serverRuns = hasProcess || (await knockAny([address], 22, address)) === "open";
  return { hasKey: Boolean(textOf(POWER_KEYS)), hostKeys: readHostKeys(hostKeys).length, serverRuns };
}

function ethtoolThrough(socket: string): Ethtool {
  return async (device) => (await askRootEffector(socket, { readCard: device }, AbortSignal.timeout(15_000))).output;
}

/** Call it under the agent's account, so that it may and may not do what the agent does. */
export async function lookAtNode(data: string, setup: AgentSetup): Promise<MachineSight> {
  const { pid, unit, address, effector: socket } = setup;
  const unreadable: string[] = [];
  const read = <Value>(reader: () => Value): Value | undefined => {
    try {
      return reader();
    } catch (error) {
      return void unreadable.push(messageOf(error));
    }
  };
  const disk = (config: AgentConfig): DiskSight => lookAtDisk(data, config.spool.megabytes * 1e6);
  const config = read(() => (setup.config ? readAgentConfig(setup.config) : undefined)) ?? defaultAgentConfig;
  const identity = read(() => readIdentity(data));
  const token = identity || unreadable.length > 0 ? undefined : read(setup.token);
  const place = identity
    ? { ...identity.collector, fingerprint: fingerprintOf(identity.ca) }
    : read(() => (token ? parseToken(token) : undefined));
  const subnets = localAddresses(address).map(({ subnet }) => subnet);
  const lacksAddress = address !== undefined && subnets.length === 0;

  async function lookOutward(): Promise<Pick<MachineSight, "collector" | "multicast" | "aggregator">> {
    if (!place || lacksAddress) return {};
    const hosts = config.collector ? [config.collector] : place.hosts;
    const collector = { ...(await lookAtCollector({ ...place, hosts }, identity, address)), port: place.port };
    // Only a running agent shows for certain which cards it keeps to.
    if (pid === undefined && address === undefined) return { collector };
    const home = identity?.subnet ?? (collector.state === "found" ? collector.subnet : undefined);
    const domain = setup.domain ?? identity?.given.domain ?? subnets.find((each) => each === home) ?? subnets[0] ?? "";
    const { heard, from } = await askGroup(place.fingerprint, domain, address);
    const aggregator = heard === "neighbour" ? await knockAny([from!], AGENT_PORT, address) : undefined;
    return { collector, multicast: heard, aggregator };
  }

  const [outward, ownPort, cards, ssh, effector] = await Promise.all([
    lookOutward(),
    lacksAddress ? undefined : lookAtOwnPort(setup, identity),
    readCards(setup.sysfs, address, socket ? ethtoolThrough(socket) : undefined),
    lookAtSsh(setup),
    pid !== undefined || unit ? lookAtEffector(socket, config) : undefined,
  ]);
  const found = { ...outward, ownPort, cards, ssh, effector, disk: existsSync(data) ? disk(config) : undefined };
  return { data, setup: { pid, unit, address }, joined: Boolean(identity), unreadable, lacksAddress, ...found };
}
