import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { namesIn } from "../power/files.ts";
import type { Entry } from "./list.ts";
import { NOTHING } from "./probe.ts";
import type { ProbeSetting, Reader } from "./readings.ts";

type Sign = (setting: ProbeSetting) => boolean;

const inProc =
  (path: string): Sign =>
  ({ procfs }) =>
    existsSync(join(procfs, path));
const inSys =
  (path: string, start = ""): Sign =>
  ({ sysfs }) =>
    existsSync(join(sysfs, path)) && (namesIn(join(sysfs, path)) ?? []).some((name) => name.startsWith(start));
const installed =
  (program: string): Sign =>
  () =>
    (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program)));
const always: Sign = () => true;
const hasGroups: Sign = ({ config }) => Object.keys(config.processGroups).length > 0;
const hasSensors: Sign = (setting) => inSys("class/hwmon")(setting) || inSys("class/thermal", "thermal_zone")(setting);
// Whoever mounts a host's /proc as /host/proc has its /run beside it.
const hasSystemd: Sign = (setting) =>
  inProc("../run/systemd/system")(setting) && existsSync("/run/dbus/system_bus_socket");

/** Loads a probe's code at the first run that finds a sign of its subject, since V8 keeps all that it has loaded. */
function whereFound(
  group: Entry["group"],
  slow: number,
  isThere: Sign,
  load: () => Promise<{ probe: Entry["make"] }>,
): Entry {
  function make(setting: ProbeSetting): Reader {
    let reader: Reader | undefined;
    let closed = false;
    return {
      read() {
        if (reader) return reader.read();
        if (!isThere(setting)) return NOTHING;
        return load().then(({ probe }) => (closed ? NOTHING : (reader ??= probe(setting)).read()));
      },
      close() {
        closed = true;
        reader?.close?.();
      },
    };
  }
  return { make, group, slow };
}

export const optionalProbes = {
  processes: whereFound("processes", 30, always, () => import("./processes/top.ts")),
  groups: whereFound("processes", 30, hasGroups, () => import("./processes/groups.ts")),
  units: whereFound("units", 60, hasSystemd, () => import("./system/failed-units.ts")),
  cgroups: whereFound("cgroups", 60, inSys("fs/cgroup"), () => import("./system/cgroups.ts")),
  ownContainer: whereFound("memory", 10, always, () => import("./system/own-container.ts")),
  pressure: whereFound("pressure", 10, inProc("pressure"), () => import("./system/pressure.ts")),
  vmstat: whereFound("vmstat", 30, inProc("vmstat"), () => import("./system/vmstat.ts")),
  files: whereFound("files", 60, inProc("sys/fs/file-nr"), () => import("./system/open-files.ts")),
  tcp: whereFound("tcp", 30, inProc("net/snmp"), () => import("./system/tcp.ts")),
  // The kernel walks its whole hash table for this, which takes milliseconds even when that is empty.
  sockets: whereFound("tcp", 300, inProc("net/tcp"), () => import("./system/sockets.ts")),
  sensors: whereFound("sensors", 30, hasSensors, () => import("./hardware/sensors.ts")),
  rapl: whereFound("rapl", 30, inSys("class/powercap", "intel-rapl:"), () => import("./hardware/rapl.ts")),
  ecc: whereFound("ecc", 60, inSys("devices/system/edac/mc", "mc"), () => import("./hardware/ecc.ts")),
  raid: whereFound("raid", 30, inProc("mdstat"), () => import("./hardware/raid.ts")),
  smart: whereFound("smart", 60, installed("smartctl"), () => import("./hardware/smart.ts")),
  infiniband: whereFound("infiniband", 30, inSys("class/infiniband"), () => import("./hardware/infiniband.ts")),
  gpu: whereFound("gpu", 10, installed("nvidia-smi"), () => import("./hardware/gpu.ts")),
};
