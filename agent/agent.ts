import { once } from "node:events";
import { withoutRepeats, type Log } from "../shared/log.ts";
import { localAddresses } from "../shared/net/interfaces.ts";
import { NO_OFFER } from "../shared/node.ts";
import { messageOf, Refusal } from "../shared/refusal.ts";
import { fingerprintOf, parseToken, type JoinToken } from "../shared/wire/token.ts";
import { readConfigApart } from "./config-apart.ts";
import type { AgentConfig } from "./config.ts";
import { defaultAgentConfig } from "./defaults.ts";
import { Duties } from "./duties.ts";
import { shutdownIntent } from "./effectors/shutdown-intent.ts";
import { enrol } from "./enrol.ts";
import { isOtherMachine, networkCards, readIdentity, saveIdentity, type Identity } from "./identity.ts";
import { Membership } from "./membership.ts";
import { claimDataFolder, openPorts } from "./ports.ts";
import { describeSelf } from "./self-description.ts";
import type { RejoinCause } from "./uplink/uplink.ts";

export interface AgentOptions {
  data: string;
  /** Read only if the node has not joined yet. */
  token: () => string | undefined;
  address?: string;
  name?: string;
  domain?: string;
  config?: string;
  procfs: string;
  sysfs: string;
}

function joinToken({ data, token }: AgentOptions): JoinToken {
  const text = token();
  if (text) return parseToken(text);
  throw new Refusal(
    `${data} has joined no fleet: run \`wakeherd token create\` on the collector, and pass its output with --join`,
  );
}

/** The config can name a collector that has moved. */
function withCollector<Place extends { hosts: string[] }>(place: Place, { collector }: AgentConfig): Place {
  return collector === undefined ? place : { ...place, hosts: [collector] };
}

/** Runs until `signal` aborts. `ready` does not wait for the network or the collector. */
export async function runAgent(
  options: AgentOptions,
  fullLog: Log,
  signal: AbortSignal,
  ready: () => void,
): Promise<void> {
  const { data: dataDir, address } = options;
  const log = withoutRepeats(fullLog);
  const config = options.config === undefined ? defaultAgentConfig : await readConfigApart(options.config);
  await claimDataFolder(dataDir);
  const stored = readIdentity(dataDir);
  const token = stored ? undefined : joinToken(options);
  const offered = stored && options.token();
  if (offered && !offered.includes(fingerprintOf(stored.ca))) {
    log.warn(`the join token is ignored, as this node belongs to another collector; to move it, empty ${dataDir}`);
  }
  ready();

  const { server, unicast } = await openPorts(address, log, signal);
  const cards = networkCards(options.sysfs);
  const join = (credential: JoinToken | Identity, keepsSpool = false): Promise<Identity> => {
    // A copy must not inherit the original's name.
    const given = { name: options.name, domain: options.domain ?? stored?.given.domain };
    const circumstances = { given, config, offer: NO_OFFER, inventory: undefined };
    const describe = (subnet?: string): ReturnType<typeof describeSelf> =>
      describeSelf({ ...circumstances, subnet, addresses: localAddresses(address) });
    return enrol({ dataDir, address, cards, given, credential, keepsSpool, describe, log, signal });
  };
  const reachable = (identity: Identity): Identity => ({
    ...identity,
    collector: withCollector(identity.collector, config),
  });

  let membership: Membership | undefined;
  server.on("connection", (socket) => (membership ? membership.uplink.accept(socket) : socket.destroy()));
  let identity = stored ?? (await join(withCollector(token!, config)));
  const keepCertificate = (certificate: string): void => {
    try {
      saveIdentity(dataDir, (identity = { ...identity, certificate }));
    } catch (error) {
      log.warn(`cannot store the renewed certificate (${messageOf(error)}); it is renewed again at the next start`);
    }
  };
  let cause: RejoinCause | undefined = isOtherMachine(identity, cards) ? "copy" : undefined;
  for (;;) {
    if (cause) {
      const why =
        cause === "copy"
          ? `${dataDir} is a copy from another machine`
          : "the collector was restored from an earlier backup";
      log.warn(`${why}, so this machine joins as a new node`);
      identity = await join(reachable(identity), cause === "restore");
    }
    const given = { name: options.name ?? identity.given.name, domain: options.domain ?? identity.given.domain };
    const updated = { ...identity, given, cards: cards.length > 0 ? cards : identity.cards };
    try {
      if (JSON.stringify(updated) !== JSON.stringify(identity)) saveIdentity(dataDir, (identity = updated));
    } catch (error) {
      log.warn(`cannot store this node's name, domain and cards (${messageOf(error)}); they hold until it stops`);
    }

    const ousted = new AbortController();
    const duties = new Duties(options, fullLog);
    await duties.configure(config);
    membership = new Membership({
      identity: reachable(identity),
      config,
      dataDir,
      address,
      sysfs: options.sysfs,
      unicast,
      duties,
      log,
      mustJoinAgain: (why) => ousted.abort(why),
      keepCertificate,
    });
    if (!signal.aborted) await Promise.race([once(signal, "abort"), once(ousted.signal, "abort")]);
    if (signal.aborted) return membership.close(await shutdownIntent());
    await membership.close();
    membership = undefined;
    cause = ousted.signal.reason as RejoinCause;
  }
}
