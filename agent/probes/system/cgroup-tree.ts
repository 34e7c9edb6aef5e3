import { readdirSync } from "node:fs";

export interface Owner {
  kind: "unit" | "container";
  name: string;
}

/** Docker, Podman, containerd and CRI-O, under either cgroup driver. A monitor has its container's id, but is not it. */
const BY_ID = /^(?!.*conmon-)(?:.*[-:])?([\da-f]{12})[\da-f]{52}(?:\.scope)?$/;
const BY_NAME = /^(?:lxc\.payload\.(.+)|machine-(.+)\.scope|systemd-nspawn@(.+)\.service)$/;
/** All that an account runs counts as one unit, its slice. */
const UNIT = /\.(service|scope)$|^user-\d+\.slice$/;
/** Cgroups that only hold others. */
const HOLDER = /\.slice$|^(docker|lxc|libpod_parent|kubepods|burstable|besteffort|pod[\da-f-]+|default|moby|k8s\.io)$/;
const DEEPEST = 6;

function ownerOf(name: string, parent: string): Owner | undefined {
  const id = BY_ID.exec(name)?.[1];
  if (id) return { kind: "container", name: id };
  const machine = parent === "/lxc" ? name : BY_NAME.exec(name)?.slice(1).join("");
  if (machine) {
    const plain = machine.replaceAll(/\\x([\da-f]{2})/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
    return { kind: "container", name: plain };
  }
  // systemd puts an underscore before a name that could be taken for one of the kernel's files.
  return UNIT.test(name) && !name.includes("conmon-") ? { kind: "unit", name: name.replace(/^_/, "") } : undefined;
}

function foldersIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
  } catch {
    // It was removed just now, or this hierarchy is not mounted.
    return [];
  }
}

/** Adds the units and containers of a hierarchy to `found`, by path. What lies inside one is its own affair. */
export function findOwners(root: string, found: Map<string, Owner>, parent = "", depth = 0): void {
  for (const name of foldersIn(root + parent)) {
    const path = `${parent}/${name}`;
    const owner = ownerOf(name, parent);
    if (owner) found.set(path, owner);
    else if (HOLDER.test(name) && depth < DEEPEST) findOwners(root, found, path, depth + 1);
  }
}
