import type { Knock } from "../power/look.ts";
import { AGENT_PORT, MULTICAST_GROUP, MULTICAST_PORT } from "../wire/protocol.ts";
import type { Heard } from "./checkup.ts";
import { findingsOf, type Finding } from "./finding.ts";

export const KNOCK_TEXT: Record<Knock, string> = {
  open: "it accepts connections",
  refused: "the connection was refused",
  nothing: "nothing answered",
  unsent: "there is no route to it, or its name does not resolve",
};

/** Without multicast an agent is told of its aggregator by the collector, so its lack is never a fault. */
export function judgeMulticast(heard: Heard): Finding {
  const multicast = findingsOf("multicast");
  switch (heard) {
    case "neighbour":
      return multicast.ok("the domain's aggregator answers");
    case "itself":
      return multicast.unchecked("an aggregator hears only itself; its members show whether multicast passes");
    case "no-ipv4":
      return multicast.unused("it needs IPv4, so the collector names the aggregator");
    case "nobody":
      return multicast.warning("no aggregator answers, so an agent finds one only while the collector is in reach", {
        remedy:
          `let ${MULTICAST_PORT}/udp to ${MULTICAST_GROUP} through the firewalls of the domain's nodes, and give a ` +
          "switch that snoops IGMP a querier; a domain that spans routers can do without",
      });
  }
}

export function judgeWayToAggregator(knock: Knock): Finding {
  const ports = findingsOf("ports");
  if (knock === "open") return ports.ok(`the aggregator is in reach on ${AGENT_PORT}/tcp`);
  return ports.fault(`the aggregator is out of reach on ${AGENT_PORT}/tcp, so the agent has to go round it`, {
    detail: KNOCK_TEXT[knock],
    remedy: `let ${AGENT_PORT}/tcp in on every node of the domain, or give nodes that cannot meet a --domain each`,
  });
}

export function collectorOutOfReach(port: number, detail: string): Finding {
  return findingsOf("ports").fault(`the collector is out of reach on ${port}/tcp`, {
    detail,
    remedy:
      `see that it runs, and let ${port}/tcp through to it; ` +
      'if it has moved, name it under "collector" in the agent\'s config',
  });
}
