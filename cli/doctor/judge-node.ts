import { findingsOf, type Finding } from "../../shared/doctor/finding.ts";
import { cardTrouble } from "../../shared/doctor/judge-card.ts";
import { judgeClock, judgeDisk, judgeEffector } from "../../shared/doctor/judge-machine.ts";
import { collectorOutOfReach, judgeMulticast, judgeWayToAggregator } from "../../shared/doctor/judge-network.ts";
import { AGENT_PORT } from "../../shared/wire/protocol.ts";
import type { MachineSight } from "./look-at-node.ts";

const agent = findingsOf("agent");
const ports = findingsOf("ports");

function judgeRunning({ data, setup: { pid, unit }, ownPort }: MachineSight): Finding {
  const log = unit ? "journalctl -u wakeherd-agent" : "its output";
  const start = unit ? { command: "systemctl restart wakeherd-agent" } : {};
  if (pid === undefined) {
    return agent.fault(`no agent is running on ${data}`, { remedy: `start it; if it ends, ${log} says why`, ...start });
  }
  if (ownPort?.answers !== false) return agent.ok(`it runs as process ${pid}`);
  return agent.fault(`process ${pid} does not answer on ${AGENT_PORT}/udp`, { remedy: "restart it", ...start });
}

function judgeMembership({ joined, unreadable, collector }: MachineSight): Finding[] {
  if (unreadable.length > 0) {
    const remedy = "mend it, and restart the agent";
    return unreadable.map((detail) => agent.fault("it cannot read what it starts from", { detail, remedy }));
  }
  const newToken = "give the agent a new token from wakeherd token create on the collector";
  if (joined) {
    if (collector?.state !== "found" || !collector.reason) return [agent.ok("it has joined a fleet")];
    const remedy = `unless the reason says otherwise, stop the agent, empty its data folder, and ${newToken}`;
    return [agent.fault("the collector refuses this node", { detail: collector.reason, remedy })];
  }
  const remedy =
    collector && collector.state !== "found"
      ? "it joins by itself once it reaches the collector"
      : `if it has a token, its log says why that is refused; ${newToken}`;
  return [agent.fault("it has joined no fleet", { remedy })];
}

function judgePorts({
  setup: { pid, address },
  lacksAddress,
  ownPort,
  collector,
  aggregator,
}: MachineSight): Finding[] {
  if (lacksAddress) {
    const remedy = "bring that address up, or change the agent's --address";
    return [ports.fault(`this machine does not have the address ${address}, which the agent waits for`, { remedy })];
  }
  const findings = aggregator ? [judgeWayToAggregator(aggregator)] : [];
  if (pid === undefined && ownPort?.tcp === "open") {
    const remedy = `stop what ss -ltnp shows on port ${AGENT_PORT}; agents that share a machine each need an --address`;
    findings.push(ports.fault(`another program holds ${AGENT_PORT}/tcp`, { remedy }));
  }
  if (!collector) {
    return [
      ...findings,
      ports.unchecked("the collector's address is not known", { remedy: "give --join-file a token" }),
    ];
  }
  const inward = ports.unchecked(`only wakeherd doctor on the collector sees whether a firewall lets ${AGENT_PORT} in`);
  if (collector.state === "found")
    return [...findings, ports.ok(`the collector answers on ${collector.port}/tcp`), inward];
  if (collector.state === "unreachable") return [...findings, collectorOutOfReach(collector.port, collector.reason)];
  const stranger = ports.fault(`what answers on ${collector.port}/tcp is not this node's collector`, {
    detail: collector.reason,
    remedy: 'if the collector has moved, name it under "collector" in the config; if it was set up anew, join again',
  });
  return [...findings, stranger];
}

function judgeCards({ cards, ssh }: MachineSight): Finding {
  const wol = findingsOf("wol");
  const [main] = cards.filter(({ macs }) => macs.length > 0);
  const ready = cards.find(({ wakeOnLan }) => wakeOnLan === "on");
  if (ready) return wol.ok(`Wake-on-LAN is on for ${ready.device}; only a wake shows whether the firmware agrees`);
  if (!main) return wol.unchecked("it has no card with a MAC and an IPv4 address");
  const { message, ...rest } = cardTrouble(main);
  if (!ssh) return wol.unused(`${message}, which matters only on a node that is to be switched off`);
  return main.wakeOnLan === "off" ? wol.fault(message, rest) : wol.unchecked(message, rest);
}

function judgeSsh({ ssh: sight }: MachineSight): Finding {
  const ssh = findingsOf("ssh");
  if (!sight) return ssh.unused("it is not set up for shutdowns (docs/power-actions.md)");
  if (!sight.hasKey) {
    const remedy = "run wakeherd doctor on the collector, which prints the command that lets its key in";
    return ssh.fault("the account wakeherd-power has no authorized key", { remedy });
  }
  if (sight.hostKeys === 0) {
    return ssh.fault("the agent finds no public host key to report, so the collector will not trust this host", {
      remedy: "make the keys, and let everybody read their public halves",
      command: "ssh-keygen -A; chmod 644 /etc/ssh/ssh_host_*_key.pub",
    });
  }
  if (sight.serverRuns) return ssh.ok("sshd runs and has a key for shutdowns; the collector's doctor tries the login");
  const command = "systemctl enable --now ssh || systemctl enable --now sshd";
  return ssh.fault("sshd is not running, so the node cannot be shut down", { remedy: "start it", command });
}

function judgeGroup({ joined, collector, multicast: heard }: MachineSight): Finding {
  const multicast = findingsOf("multicast");
  if (!collector) return multicast.unchecked("it needs an address, and a token or an identity");
  if (!heard) return multicast.unchecked("no agent runs, so its cards are not known", { remedy: "give --address" });
  if (heard !== "nobody" || joined) return judgeMulticast(heard);
  return multicast.unchecked("no aggregator answers, but this may be the first node of its domain");
}

export function judgeNode(sight: MachineSight): Finding[] {
  const { collector, effector, disk } = sight;
  return [
    judgeRunning(sight),
    ...judgeMembership(sight),
    ...judgePorts(sight),
    judgeGroup(sight),
    collector?.state === "found"
      ? judgeClock(collector.skewMs, "the collector's")
      : findingsOf("clock").unchecked("without the collector there is no time to compare it with"),
    judgeCards(sight),
    judgeSsh(sight),
    effector ? judgeEffector(effector) : findingsOf("effector").unchecked("no agent runs, so its socket is not known"),
    disk ? judgeDisk(disk, "agent") : findingsOf("disk").unchecked(`${sight.data} does not exist yet`),
  ];
}
