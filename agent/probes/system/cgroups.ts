import { isChosen, NONE } from "../../../shared/probes/name-choice.ts";
import { NOTHING } from "../probe.ts";
import { InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";
import { CGROUP_SERIES, CgroupFiles, hierarchiesIn } from "./cgroup-files.ts";
import { findOwners, type Owner } from "./cgroup-tree.ts";

/** Units for one command or one connection, each of which would leave series behind under a name that never returns. */
const MINOR_UNITS = /^(run-|session-|wakeherd-(effector@|job-)|wh-[\da-f]{12}\.)|@\d+-.*\.service$/;

/** The CPU and memory of each systemd unit and container. */
export function probe(setting: ProbeSetting): Reader {
  const { units, containers } = setting.config;
  const instances = new InstanceReading(setting, CGROUP_SERIES);
  const isWanted = ({ kind, name }: Owner): boolean =>
    kind === "unit" ? isChosen(units, MINOR_UNITS, name) : isChosen(containers, NONE, name);
  let open = new Map<string, CgroupFiles>();
  let seenBefore: Map<string, Owner> | undefined;

  return {
    read() {
      const hierarchies = hierarchiesIn(setting.sysfs);
      const found = new Map<string, Owner>();
      for (const root of Object.values(hierarchies)) if (root) findOwners(root, found);
      // What lives for less than a period would change the layout twice and never have a rate.
      const lasting = [...found].filter(([path, owner]) => (seenBefore?.has(path) ?? true) && isWanted(owner));
      seenBefore = found;
      // In name order, like machines have the same layout, which the collector then keeps once.
      const watched = [...new Map(lasting.map((each) => [`${each[1].kind} ${each[1].name}`, each]))]
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([, each]) => each);
      const kept = watched.slice(0, instances.limit);
      const before = open;
      open = new Map(kept.map(([path]) => [path, before.get(path) ?? new CgroupFiles(hierarchies, path)]));
      for (const [path, files] of before) if (!open.has(path)) files.close();
      if (watched.length === 0) return NOTHING;
      return instances.fill(watched.map(([path, { kind, name }]) => [{ [kind]: name }, open.get(path)?.read() ?? []]));
    },
    close: () => open.forEach((files) => files.close()),
  };
}
