import type { Checkup, CheckupQuestion } from "../../shared/doctor/checkup.ts";
import { lookAtDisk } from "../../shared/doctor/disk.ts";
import { knockAny } from "../../shared/power/look.ts";
import { AGENT_PORT } from "../../shared/wire/protocol.ts";
import { fingerprintOf } from "../../shared/wire/token.ts";
import type { ErrandContext } from "../errands.ts";
import { readIdentity } from "../identity.ts";
import { lookAtEffector } from "./effector.ts";
import { askGroup } from "./group.ts";

export async function checkUp(context: ErrandContext, question: CheckupQuestion): Promise<Checkup> {
  const { dataDir, address, config, ca } = context;
  const { hosts, port } = readIdentity(dataDir)!.collector;
  const [{ heard }, collector, aggregator, effector] = await Promise.all([
    askGroup(fingerprintOf(ca), question.domain, address),
    knockAny(config.collector ? [config.collector] : hosts, port, address),
    question.aggregator.length > 0 ? knockAny(question.aggregator, AGENT_PORT, address) : undefined,
    lookAtEffector(process.env.WAKEHERD_EFFECTOR, config),
  ]);
  return { multicast: heard, collector, aggregator, effector, disk: lookAtDisk(dataDir, config.spool.megabytes * 1e6) };
}
