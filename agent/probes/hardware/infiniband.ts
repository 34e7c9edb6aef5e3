import { existsSync } from "node:fs";
import { join } from "node:path";
import { INFINIBAND_ERRORS } from "../../../shared/facts/machine/hardware.ts";
import type { ProbeSetting, Reader } from "../readings.ts";
import { attributeTable, numberedIn, type Attribute } from "./attributes.ts";

const COUNTERS = ["port_rcv_data", "port_xmit_data", "link_downed", ...INFINIBAND_ERRORS];
/** Each counter is a command to the card's firmware, so those that no fact uses are left to `allSeries`. */
const OTHER_COUNTERS = ["port_rcv_packets", "port_xmit_packets", "port_xmit_discards", "port_xmit_wait"];

/** The ports of InfiniBand, RoCE and Omni-Path cards. */
export function probe(setting: ProbeSetting): Reader {
  const folder = join(setting.sysfs, "class/infiniband");
  const counters = setting.config.allSeries ? [...COUNTERS, ...OTHER_COUNTERS] : COUNTERS;

  function portAttributes(device: string, number: string): Attribute[] {
    const port = join(folder, device, "ports", number);
    const labels = { port: `${device}/${number}` };
    return [
      ...["state", "phys_state", "rate"].map((name) => ({ name, labels, path: join(port, name) })),
      ...counters.map((name) => ({ name, labels, path: join(port, "counters", name) })),
    ].filter(({ path }) => existsSync(path));
  }

  return attributeTable(setting, () =>
    numberedIn(folder, /^/).flatMap((device) =>
      numberedIn(join(folder, device, "ports"), /^\d+$/).flatMap((number) => portAttributes(device, number)),
    ),
  );
}
