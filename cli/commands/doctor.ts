import { accessSync, constants, existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { lookAtDisk } from "../../shared/doctor/disk.ts";
import { findingsOf } from "../../shared/doctor/finding.ts";
import { judgeDisk } from "../../shared/doctor/judge-machine.ts";
import { summarise, type FindingJson } from "../../shared/doctor/summary.ts";
import { parseDuration } from "../../shared/duration.ts";
import { UNIT_CONFIG } from "../../shared/install.ts";
import { checkedAddress } from "../../shared/net/interfaces.ts";
import { readSmallText } from "../../shared/read-bounded.ts";
import { codeOf, Refusal } from "../../shared/refusal.ts";
import { argument, durationText, hostRanges } from "../arguments.ts";
import { callCollector, CollectorRefusal, USUAL_DATA, withCollector, type ClientOptions } from "../client.ts";
import { findAgent, UNIT_DATA } from "../doctor/find-agent.ts";
import { judgeNode } from "../doctor/judge-node.ts";
import { lookAtNode } from "../doctor/look-at-node.ts";
import { printFindings } from "../doctor/print.ts";
import { withExamples } from "../examples.ts";
import { printJson } from "../output.ts";

interface DoctorOptions extends ClientOptions {
  address?: string;
  joinFile?: string;
  within: string;
}

async function examineFleet(options: DoctorOptions, nodes: string | undefined): Promise<FindingJson[]> {
  const { within, url, data } = options;
  try {
    return await callCollector(options, "/doctor", {
      body: { nodes, within },
      patienceMs: parseDuration(within) + 30_000,
    });
  } catch (error) {
    if (url || !(error instanceof Refusal) || error instanceof CollectorRefusal) throw error;
    const isUnit = data === USUAL_DATA;
    const away = findingsOf("collector").fault("it does not answer, so no node was checked from there", {
      detail: error.message,
      remedy: `start it; if it ends, ${isUnit ? "journalctl -u wakeherd-collector" : "its output"} says why`,
      ...(isUnit && { command: "systemctl start wakeherd-collector" }),
    });
    const disk = [judgeDisk(lookAtDisk(data, 0), "collector")].filter(({ verdict }) => verdict === "fault");
    return summarise("collector", [{ findings: [away, ...disk] }]);
  }
}

/** Root would get into what the agent cannot, so this gives up root for good. */
async function examineNode(data: string, { address, joinFile }: DoctorOptions): Promise<FindingJson[]> {
  const setup = findAgent(data);
  const token = joinFile && readSmallText(joinFile);
  if (token) setup.token = () => token;
  if (address && setup.pid !== undefined && address !== setup.address) {
    throw new Refusal(`the running agent keeps to ${setup.address ?? "no one address"}, so leave --address out`);
  }
  setup.address = address ?? setup.address;
  if (setup.account && process.getuid?.() === 0) {
    const { user, group } = setup.account;
    process.setgroups!([group]);
    process.setgid!(group);
    process.setuid!(user);
  }
  return summarise("node", [{ findings: judgeNode(await lookAtNode(data, setup)) }]);
}

function exists(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return true;
  } catch (error) {
    if (codeOf(error) === "EACCES") throw new Refusal(`no permission to look into ${folder}; use sudo`);
    return false;
  }
}

/** The daemons to examine: the one that was named, or else those that are installed here. */
function patients({ url, data, joinFile }: DoctorOptions, named: boolean): { collector: boolean; agent?: string } {
  if (url) return { collector: true };
  if (!named) {
    const hasAgent = joinFile !== undefined || exists(UNIT_DATA) || existsSync(UNIT_CONFIG);
    return { collector: exists(USUAL_DATA), ...(hasAgent && { agent: UNIT_DATA }) };
  }
  if (!exists(data) && !joinFile) throw new Refusal(`${data} does not exist; --data names a daemon's data folder`);
  return existsSync(join(data, "ca.crt")) ? { collector: true } : { collector: false, agent: data };
}

export function define(command: Command): void {
  withExamples(command, {
    "This node, and on the collector the whole fleet": "wakeherd doctor",
    "Some nodes, from the collector": "wakeherd doctor 'lab[01-30]'",
    "A machine that has no agent yet": "wakeherd doctor --join-file token --address 10.7.0.21",
  });
  withCollector(command)
    .argument("[nodes]", "only these nodes, from the collector", hostRanges)
    .option("--within <duration>", "how long the collector may take; the rest is left unchecked", durationText, "2m")
    .option("--join-file <file>", "a join token that names the collector; it is not used to join")
    .option("--address <ip>", "the --address of an agent that is not running", argument(checkedAddress))
    .action(async (nodes: string | undefined, options: DoctorOptions) => {
      const { collector, agent } = patients(options, command.getOptionValueSource("data") !== "default");
      if (nodes !== undefined && !collector) throw new Refusal("only a collector examines other nodes; give --url");
      if (!collector && !agent) {
        throw new Refusal(
          "no daemon is installed here; give --data a data folder, --url a collector, or --join-file a token",
        );
      }
      const fleet = collector ? await examineFleet(options, nodes) : [];
      const findings = [...(agent && nodes === undefined ? await examineNode(agent, options) : []), ...fleet];
      if (findings.some(({ verdict }) => verdict === "fault")) process.exitCode = 1;
      if (options.json) printJson(findings);
      else printFindings(findings);
    });
  command.options.find(({ long }) => long === "--data")!.description = "the data folder of a collector or an agent";
}
