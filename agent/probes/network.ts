import { join } from "node:path";
import { deviceTable } from "./device-table.ts";
import { isChosen } from "../../shared/probes/name-choice.ts";
import { ProcFile } from "./proc-file.ts";
import type { ProbeSetting, Reader } from "./readings.ts";

/**
 * The host's ends of containers and virtual machines, each of which would leave series behind under a name that never
 * returns, and the placeholders that tunnel modules create. `veth0` and `tap0` are usually a machine's own.
 */
export const MINOR_INTERFACES =
  /^(veth..+|tap..+|vnet\d+|(cali|lxc|azv|eni|gke)[\da-f]{8,}|fw(br|ln|pr)\d.*|ifb\d+|(tunl|sit|gre|gretap|erspan|ip_vti|ip6_vti|ip6tnl|ip6gre)0)$/;

export const NETWORK_SERIES = ["receive", "transmit"].flatMap((way) =>
  ["bytes", "packets", "errs", "drop"].map((what) => `${way}_${what}`),
);

const COLUMNS = [
  ["bytes", "packets", "errs", "drop", "fifo", "frame", "compressed", "multicast"].map((what) => `receive_${what}`),
  ["bytes", "packets", "errs", "drop", "fifo", "colls", "carrier", "compressed"].map((what) => `transmit_${what}`),
].flat();

export function networkProbe(setting: ProbeSetting): Reader {
  return deviceTable(setting, new ProcFile(join(setting.procfs, "net/dev")), {
    head: /^[ \t]*([^ \t\n:]+):/,
    label: "device",
    columns: COLUMNS,
    main: NETWORK_SERIES,
    wanted: (name) => isChosen(setting.config.interfaces, MINOR_INTERFACES, name),
    minor: MINOR_INTERFACES,
  });
}
