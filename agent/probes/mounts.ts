import { dirname } from "node:path";
import type { ProbesConfig } from "../../shared/probes/config.ts";
import { isChosen } from "../../shared/probes/name-choice.ts";

export interface Mount {
  id: string;
  parentId: string;
  /** Its line in the table, which lists later mounts further down. */
  order: number;
  path: string;
  type: string;
  source: string;
  /** The kernel's `major:minor`, which every mount of one filesystem shares. */
  device: string;
  /** The folder of the filesystem that appears at `path`. */
  root: string;
  /** Whether this mount forbids writes, as a sandbox does to filesystems that are quite writable. */
  mountedReadOnly: boolean;
  readOnly: boolean;
  /** How long it must go unused for an automounter to remove it, or 0. */
  expiresAfterMs: number;
}

export interface WatchedMount extends Mount {
  /** Asking for its size waits for a server, a daemon, an automounter or a pool, any of which may never answer. */
  mayHang: boolean;
}

/** Filesystems with no space to run out of, images that are always full, views of others, and automount triggers. */
const MINOR_TYPES = new RegExp(
  `^(${[
    "proc|sysfs|devtmpfs|devpts|devfs|cgroup2?|bpf|configfs|debugfs|tracefs|securityfs|selinuxfs|efivarfs|pstore|mqueue",
    "hugetlbfs|ramfs|rootfs|nsfs|nfsd|rpc_pipefs|binfmt_misc|fusectl|resctrl|binder",
    "squashfs|iso9660|udf|erofs|cramfs|romfs|overlay|aufs|autofs",
    "fuse\\.(gvfsd-fuse|portal|lxcfs|snapfuse|squashfuse.*|fuse-overlayfs|.*\\.AppImage)",
  ].join("|")})$`,
);

/** The kernel's own trees, and the mounts that come and go with sessions, units and containers. */
const MINOR_PATHS =
  /^\/(proc|sys|dev(?!\/shm$)|run\/(lock|user|credentials|systemd|host|netns|docker|containerd|k3s|snapd)|var\/lib\/(docker|containers\/storage|kubelet\/pods)\/.+)(\/|$)/s;

/** Any user can mount FUSE deeper than this, where no system call can name it. */
const PATH_MAX = 4096;

/** These answer `statfs` from memory. */
const PROMPT_TYPES = /^(ext[234]|xfs|btrfs|f2fs|tmpfs|devtmpfs|ramfs|rootfs|vfat|exfat|jfs|overlay|squashfs|erofs)$/;

/** The kernel writes a space, tab, newline or backslash as three octal digits. */
function unescape(field: string): string {
  return field.replaceAll(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
}

/** Whether a later mount on a folder above hides it. Its path would then give the figures of that one. */
function isCovered(mount: Mount, byPath: ReadonlyMap<string, Mount>, byId: ReadonlyMap<string, Mount>): boolean {
  const supports = new Set<Mount>();
  for (let each = byId.get(mount.parentId); each && !supports.has(each); each = byId.get(each.parentId)) {
    supports.add(each);
  }
  for (let folder = dirname(mount.path); folder.length > 1; folder = dirname(folder)) {
    const above = byPath.get(folder);
    if (above && above.order > mount.order && !supports.has(above)) return true;
  }
  return false;
}

/** The mounts of a `mountinfo` file that can be reached, by path. */
export function parseMounts(text: string): Map<string, Mount> {
  const mounts: Mount[] = [];
  for (const line of text.split("\n")) {
    const fields = line.split(" ");
    const separator = fields.indexOf("-", 6);
    if (separator < 0) continue;
    const [id = "", parentId = "", device = "", root = "", path = "", options = ""] = fields.map(unescape);
    if (path.length >= PATH_MAX) continue;
    const [type = "", source = "", sharedOptions = ""] = fields.slice(separator + 1).map(unescape);
    const mountedReadOnly = options.split(",").includes("ro");
    const readOnly = sharedOptions.split(",").some((option) => option === "ro" || option === "emergency_ro");
    const timeout = type === "autofs" ? /(?:^|,)timeout=(\d{1,9})/.exec(sharedOptions)?.[1] : undefined;
    const place = { id, parentId, order: mounts.length, path };
    const expiresAfterMs = 1000 * Number(timeout ?? 0);
    mounts.push({ ...place, type, source, device, root, mountedReadOnly, readOnly, expiresAfterMs });
  }
  const byId = new Map(mounts.map((mount) => [mount.id, mount]));
  // An automounted filesystem comes after the one that it is mounted on.
  for (const mount of mounts) {
    mount.expiresAfterMs = Math.max(mount.expiresAfterMs, byId.get(mount.parentId)?.expiresAfterMs ?? 0);
  }
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  return new Map([...byPath].filter(([, mount]) => !isCovered(mount, byPath, byId)));
}

export function isWatched({ path, type }: Pick<Mount, "path" | "type">, config: ProbesConfig): boolean {
  // A machine that runs from an overlay can fill it, and no other mount would show that.
  const leftOut = path === "/" && type === "overlay" ? /^$/ : MINOR_TYPES;
  return isChosen(config.filesystemTypes, leftOut, type) && isChosen(config.mounts, MINOR_PATHS, path);
}

/** The way to a local disk can lead through a mount that hangs. */
function mayHang(path: string, mounts: ReadonlyMap<string, Mount>): boolean {
  const mount = mounts.get(path);
  if (mount && (!PROMPT_TYPES.test(mount.type) || mount.expiresAfterMs > 0)) return true;
  return dirname(path) !== path && mayHang(dirname(path), mounts);
}

/** One mount for each watched filesystem: the root, or else one that shows all of it, and then the shortest path. */
export function watchedMounts(mounts: ReadonlyMap<string, Mount>, config: ProbesConfig): WatchedMount[] {
  const byDevice = new Map<string, Mount>();
  for (const mount of mounts.values()) {
    if (!isWatched(mount, config)) continue;
    const rival = byDevice.get(mount.device);
    if (!rival || compare(mount, rival) < 0) byDevice.set(mount.device, mount);
  }
  return [...byDevice.values()].map((mount) => ({ ...mount, mayHang: mayHang(mount.path, mounts) }));
}

function compare(a: Mount, b: Mount): number {
  const rank = ({ path, root }: Mount): number => (path === "/" ? 0 : root === "/" ? 1 : 2);
  return rank(a) - rank(b) || a.path.length - b.path.length;
}
