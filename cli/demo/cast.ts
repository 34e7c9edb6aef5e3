import type { Labels } from "../../shared/node.ts";

/** What a kind of machine is like, and how hard it works. */
export interface Build {
  domain: string;
  labels: Labels;
  cores: number;
  memoryGiB: number;
  /** The usual share of its cores in use, how far that swings, and in how many seconds. */
  busy: { mean: number; swing: number; period: number };
  memoryShare: number;
  /** With all cores busy. */
  networkMiBPerSecond: number;
  diskMiBPerSecond: number;
  /** Its programs, each with its share of the CPU time and memory in use. */
  programs: Record<string, [cpu: number, memory: number]>;
  watts: { off: number; idle: number; busy: number };
}

const builds = {
  web: {
    domain: "rack",
    labels: { role: "web", env: "prod" },
    cores: 8,
    memoryGiB: 32,
    busy: { mean: 0.38, swing: 0.2, period: 40 },
    memoryShare: 0.42,
    networkMiBPerSecond: 90,
    diskMiBPerSecond: 4,
    programs: { systemd: [0.01, 0.001], nginx: [0.3, 0.05], gunicorn: [0.6, 0.6], "redis-server": [0.07, 0.25] },
    watts: { off: 8, idle: 95, busy: 210 },
  },
  db: {
    domain: "rack",
    labels: { role: "database", env: "prod" },
    cores: 16,
    memoryGiB: 128,
    busy: { mean: 0.55, swing: 0.12, period: 25 },
    memoryShare: 0.58,
    networkMiBPerSecond: 35,
    diskMiBPerSecond: 220,
    programs: { systemd: [0.01, 0.001], postgres: [0.85, 0.9], pgbouncer: [0.08, 0.01], restic: [0.04, 0.02] },
    watts: { off: 10, idle: 140, busy: 330 },
  },
  gpu: {
    domain: "compute",
    labels: { role: "batch", env: "research" },
    cores: 32,
    memoryGiB: 256,
    busy: { mean: 0.7, swing: 0.28, period: 70 },
    memoryShare: 0.66,
    networkMiBPerSecond: 12,
    diskMiBPerSecond: 80,
    programs: { systemd: [0.001, 0.001], python3: [0.72, 0.7], gmx_mpi: [0.26, 0.2], slurmd: [0.002, 0.001] },
    watts: { off: 15, idle: 260, busy: 1100 },
  },
  pc: {
    domain: "lab",
    labels: { role: "desktop", room: "B12" },
    cores: 4,
    memoryGiB: 16,
    busy: { mean: 0.05, swing: 0.03, period: 15 },
    memoryShare: 0.2,
    networkMiBPerSecond: 3,
    diskMiBPerSecond: 6,
    programs: { systemd: [0.05, 0.005], "gnome-shell": [0.5, 0.3], Xwayland: [0.2, 0.1], packagekitd: [0.2, 0.1] },
    watts: { off: 2, idle: 45, busy: 90 },
  },
} satisfies Record<string, Build>;

export type Kind = keyof typeof builds;

export interface Role extends Build {
  name: string;
  kind: Kind;
  /** It starts before the others of its domain, which makes it their aggregator. */
  leads: boolean;
}

/** In this order, a small demo shows the most. A larger one repeats it. */
const ORDER: readonly Kind[] = ["web", "db", "pc", "pc", "web", "pc", "gpu", "gpu", "pc", "pc"];

export const USUAL_COUNT = ORDER.length;
/** Its memory leaks until its cache is flushed. */
export const LEAKING_NODE = "db1";
export const FLUSH_COMMAND = "flush-cache";
/** Somebody is logged in here, so the pool leaves it on. */
export const OCCUPIED_NODE = "pc1";

export function castOf(count: number): Role[] {
  const cast: Role[] = [];
  for (let index = 0; index < count; index++) {
    const kind = ORDER[index % ORDER.length]!;
    const build = builds[kind];
    const name = `${kind}${cast.filter((other) => other.kind === kind).length + 1}`;
    cast.push({ ...build, name, kind, leads: !cast.some(({ domain }) => domain === build.domain) });
  }
  return cast;
}
