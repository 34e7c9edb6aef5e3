import type { Checkup } from "../../shared/doctor/checkup.ts";
import { findingsOf, type Finding } from "../../shared/doctor/finding.ts";
import { judgeClock, judgeDisk, judgeEffector } from "../../shared/doctor/judge-machine.ts";
import { NOTABLE_SKEW_MS, SET_CLOCK, skewText } from "../../shared/doctor/judge-machine.ts";
import { collectorOutOfReach, judgeMulticast } from "../../shared/doctor/judge-network.ts";
import { judgeWayToAggregator, KNOCK_TEXT } from "../../shared/doctor/judge-network.ts";
import { summarise, type FindingJson } from "../../shared/doctor/summary.ts";
import { AGENT_PORT } from "../../shared/wire/protocol.ts";
import { judgePower, late } from "./judge-power.ts";
import type { FleetSight, NodeSight } from "./sights.ts";

const FEWEST_WITNESSES = 3;
const BY_AGENT = ["multicast", "effector", "disk"] as const;

/** How far most nodes are ahead of the collector, if they agree on that. It is then the collector that is wrong. */
function commonSkewMs(skewsMs: readonly number[]): number {
  const median = skewsMs.toSorted((a, b) => a - b)[skewsMs.length >> 1] ?? 0;
  const agreeing = skewsMs.filter((skew) => Math.abs(skew - median) <= NOTABLE_SKEW_MS / 2).length;
  return Math.abs(median) > NOTABLE_SKEW_MS && agreeing >= FEWEST_WITNESSES && agreeing > skewsMs.length / 2
    ? median
    : 0;
}

function judgeCollector({ port, viewFault, disk, writeFault }: FleetSight, skewMs: number): Finding[] {
  const ports = viewFault
    ? findingsOf("ports").fault("the live view has no port", {
        detail: viewFault,
        remedy: 'stop what holds the port (ss -ltnp), or set "listen" under "view" in the config',
      })
    : findingsOf("ports").ok(`it listens for agents on ${port}/tcp, and serves the view`);
  const room = judgeDisk(disk, "collector");
  const unwritten = room.verdict !== "fault" && writeFault;
  const findings = [ports, unwritten ? judgeDisk({ ...disk, unwritable: writeFault }, "collector") : room];
  if (skewMs === 0) return findings;
  const message =
    "most nodes agree with each other and not with the collector, whose clock timetables and history follow";
  return [...findings, findingsOf("clock").fault(message, { detail: skewText(-skewMs), ...SET_CLOCK })];
}

function judgeState({ state, stateReason: detail, agentless, approved }: NodeSight): Finding {
  const agent = findingsOf("agent");
  const onNode = "run wakeherd doctor on the node";
  if (state === "silent" && !agentless) {
    return agent.fault("the host answers, but its agent does not", { detail, remedy: onNode });
  }
  if (state === "down") return agent.fault("it is down", { detail, remedy: `if it is on, ${onNode}` });
  if (agentless) return agent.unused("it has no agent, so only waking and SSH are checked");
  if (state === "unknown") return agent.fault("it is out of sight", { detail, remedy: `if it is on, ${onNode}` });
  if (state !== "up") return agent.unchecked(`it is ${state}, so its agent is not asked`);
  if (approved) return agent.ok("it reports");
  return agent.warning("it is not approved, so it gets no actions", {
    remedy: "wakeherd node reclaim NAME if it was reinstalled, or else wakeherd node approve NAME",
  });
}

function judgeWayIn({ tcp, udp }: Exclude<NodeSight["ports"], string | undefined>): Finding {
  const ports = findingsOf("ports");
  const shut = [...(tcp === "open" ? [] : ["tcp"]), ...(udp === "agent" ? [] : ["udp"])].join(" and ");
  if (!shut) return ports.ok(`the collector reaches its agent on ${AGENT_PORT}/tcp and udp`);
  // A node behind NAT is like this for good, and is still monitored.
  return ports.warning(`the collector cannot reach its agent on ${AGENT_PORT}/${shut}, so a failure is judged late`, {
    detail: tcp === "open" ? undefined : KNOCK_TEXT[tcp],
    remedy: `let ${AGENT_PORT}/${shut} in on the node, from the collector and from its domain`,
  });
}

function judgeCheckup(checkup: Checkup, port: number, lacksAggregator = false): Finding[] {
  const { collector, aggregator, multicast, effector, disk } = checkup;
  return [
    collector === "open"
      ? findingsOf("ports").ok(`it reaches the collector on ${port}/tcp`)
      : collectorOutOfReach(port, KNOCK_TEXT[collector]),
    ...(aggregator ? [judgeWayToAggregator(aggregator)] : []),
    lacksAggregator
      ? findingsOf("multicast").unchecked("its domain has no aggregator to answer")
      : judgeMulticast(multicast),
    judgeEffector(effector),
    judgeDisk(disk, "agent"),
  ];
}

function judgeNode(node: NodeSight, port: number, commonMs: number): Finding[] {
  const { ports, checkup, skewMs } = node;
  const findings = [judgeState(node), ...judgePower(node)];
  if (!ports || !checkup) return findings;
  findings.push(ports === "late" ? late("ports") : judgeWayIn(ports));
  // Nodes that share the common skew are right. The others are judged by the time that most keep.
  if (skewMs === undefined) findings.push(findingsOf("clock").unchecked("its agent has not reported its clock lately"));
  else findings.push(judgeClock(skewMs - commonMs, commonMs === 0 ? "the collector's" : "most nodes'"));
  if (checkup === "late") return [...findings, ...BY_AGENT.map(late)];
  if (checkup !== "unanswered") return [...findings, ...judgeCheckup(checkup, port, node.lacksAggregator)];
  const remedy = "run wakeherd doctor on the node";
  return [...findings, ...BY_AGENT.map((check) => findingsOf(check).unchecked("its agent did not answer", { remedy }))];
}

export function judgeFleet(sight: FleetSight): FindingJson[] {
  const commonMs = commonSkewMs(sight.skewsMs);
  return [
    ...summarise("collector", [{ findings: judgeCollector(sight, commonMs) }]),
    ...summarise(
      "fleet",
      sight.nodes.map((node) => ({ name: node.name, findings: judgeNode(node, sight.port, commonMs) })),
    ),
  ];
}
