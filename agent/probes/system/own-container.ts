import { existsSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { textOf } from "../../power/files.ts";
import { NOTHING } from "../probe.ts";
import { plainReading, type ProbeSetting, type Reader } from "../readings.ts";
import { CGROUP_SERIES, CgroupFiles, hierarchiesIn } from "./cgroup-files.ts";

/** Docker, Podman, whatever runs systemd, and Kubernetes each leave one of these. */
const MARKS = [".dockerenv", "run/.containerenv", "run/systemd/container", "run/secrets/kubernetes.io"];
/** The kernel's first PID namespace has this number on every machine. */
const FIRST_PID_NAMESPACE = 0xeffffffc;
const FUSE_TYPE = 0x65735546;
/** A limit can be set on a container that is running. */
const RUNS_BETWEEN_LOOKS = 60;

/** The cgroup that stands for the container around this process, and its own accounts if it has any. */
function findContainer({ procfs, sysfs }: ProbeSetting): { files?: CgroupFiles } | undefined {
  const hierarchies = hierarchiesIn(sysfs);
  const line = hierarchies.memory ? /^\d+:(?:.*,)?memory(?:,.*?)?:(\/.*)/m : /^0::(\/.*)/m;
  for (let path = line.exec(textOf(join(procfs, "self/cgroup")) ?? "")?.[1] ?? "/"; ; path = dirname(path)) {
    const files = new CgroupFiles(hierarchies, path);
    // A limit on the agent's unit, or on a login, does not make the machine any smaller.
    if (!/\.(service|slice)$|\/(run|session)-[^/]*\.scope$/.test(path) && files.limitKb() > 0) return { files };
    files.close();
    if (path === "/") break;
  }
  // The root of a whole machine has no such file. So this is the root of a container's cgroup namespace.
  if (existsSync(join(hierarchies.unified, "cgroup.type"))) return { files: new CgroupFiles(hierarchies, "/") };
  // A virtual machine that was made from a container's image has the marks too.
  if (statSync(join(procfs, "self/ns/pid"), { throwIfNoEntry: false })?.ino === FIRST_PID_NAMESPACE) return undefined;
  return MARKS.some((mark) => existsSync(join(procfs, "..", mark))) ? {} : undefined;
}

/** In a container, /proc describes the host. This says so, and gives the container's own figures beside them. */
export function probe(setting: ProbeSetting): Reader {
  const reading = plainReading(setting, [...CGROUP_SERIES, "host_figures"]);
  const meminfo = join(setting.procfs, "meminfo");
  // LXCFS lays the container's figures over the host's.
  reading.values[CGROUP_SERIES.length] = Number(!existsSync(meminfo) || statfsSync(meminfo).type !== FUSE_TYPE);
  let container: ReturnType<typeof findContainer>;
  let runs = 0;
  return {
    read() {
      if (!container?.files && runs++ % RUNS_BETWEEN_LOOKS === 0) container = findContainer(setting);
      if (container?.files) reading.values.set(container.files.read());
      return container ? reading : NOTHING;
    },
    close: () => container?.files?.close(),
  };
}
