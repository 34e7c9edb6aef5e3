import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { LEAKING_NODE, OCCUPIED_NODE, type Role } from "./cast.ts";

const TICKS_PER_SECOND = 100;
const PAGE_BYTES = 4096;
const LEAK = { from: 0.78, perSecond: 0.006, upTo: 0.9 };

/** Made-up figures for one machine, written where its agent's real probes read them: in a /proc, /sys and /run of its own. */
export class Vitals {
  readonly #root: string;
  readonly #role: Role;
  readonly #phase = Math.random() * 2 * Math.PI;
  readonly #written = new Map<string, string>();
  #bootedAt = 0;
  #drift = 0;
  #memoryShare: number;
  #leaks: boolean;
  #loads = [0, 0, 0];
  #counts = { seconds: 0, busySeconds: 0, received: 0, sent: 0, read: 0, written: 0 };

  constructor(root: string, role: Role, mac: string) {
    this.#root = root;
    this.#role = role;
    this.#leaks = role.name === LEAKING_NODE;
    this.#memoryShare = this.#leaks ? LEAK.from : role.memoryShare;
    this.#write("sys/class/net/lo/address", mac);
    this.#write("sys/class/net/lo/device/power/wakeup", "enabled");
    this.#write("sys/class/hwmon/hwmon0/name", "cpu");
    this.#write("proc/self/mountinfo", "1 0 8:2 / / rw - ext4 /dev/sda2 rw");
    for (const folder of ["system", "sessions"]) mkdirSync(join(root, "run/systemd", folder), { recursive: true });
    if (this.users > 0) this.#write("run/systemd/sessions/1", "USER=student\nCLASS=user\nSTATE=active");
  }

  get users(): number {
    return Number(this.#role.name === OCCUPIED_NODE);
  }

  get load(): number {
    return this.#loads[0]!;
  }

  /** Counters start again, as a kernel's do. */
  boot(upSeconds: number): void {
    if (this.#bootedAt > 0) this.flushCache();
    this.#bootedAt = Date.now() - upSeconds * 1000;
    this.#counts = { seconds: 0, busySeconds: 0, received: 0, sent: 0, read: 0, written: 0 };
    this.#loads.fill(this.#role.busy.mean * this.#role.cores);
    this.advance(1);
  }

  flushCache(): void {
    this.#leaks = false;
  }

  advance(seconds: number): void {
    const { busy, cores, memoryShare, networkMiBPerSecond, diskMiBPerSecond } = this.#role;
    this.#drift = 0.9 * this.#drift + 0.4 * (Math.random() - 0.5);
    const wave = Math.sin(this.#phase + (2 * Math.PI * Date.now()) / 1000 / busy.period);
    const share = Math.min(0.99, Math.max(0.01, busy.mean + busy.swing * (wave + this.#drift)));
    const bytes = (mib: number): number => mib * 2 ** 20 * share * seconds * (0.6 + 0.8 * Math.random());
    const counts = this.#counts;
    counts.seconds += seconds;
    counts.busySeconds += share * seconds;
    counts.received += bytes(0.3 * networkMiBPerSecond);
    counts.sent += bytes(networkMiBPerSecond);
    counts.read += bytes(diskMiBPerSecond);
    counts.written += bytes(0.4 * diskMiBPerSecond);
    this.#loads = [60, 300, 900].map((span, at) => {
      const before = this.#loads[at]!;
      return before + (share * cores - before) * Math.min(1, seconds / span);
    });
    if (this.#leaks) this.#memoryShare = Math.min(LEAK.upTo, this.#memoryShare + LEAK.perSecond * seconds);
    else this.#memoryShare += (memoryShare + 0.1 * (share - busy.mean) - this.#memoryShare) * Math.min(1, seconds / 3);
    this.#publish();
    if (Math.floor(counts.seconds) !== Math.floor(counts.seconds - seconds)) this.#publishSlowFigures();
  }

  #publish(): void {
    const { cores, memoryGiB } = this.#role;
    const { seconds, busySeconds, received, sent, read, written } = this.#counts;
    const whole = (...numbers: number[]): string => numbers.map(Math.floor).join(" ");
    const modes = [
      0.74 * busySeconds,
      0,
      0.2 * busySeconds,
      seconds - busySeconds,
      0.04 * busySeconds,
      0,
      0.02 * busySeconds,
      0,
      0,
      0,
    ];
    const ticks = (count: number): string => whole(...modes.map((spent) => spent * count * TICKS_PER_SECOND));
    const core = ticks(1);
    const stat = [
      `cpu  ${ticks(cores)}`,
      ...Array.from({ length: cores }, (_, number) => `cpu${number} ${core}`),
      `ctxt ${whole(busySeconds * cores * 4000)}\nbtime ${whole(this.#bootedAt / 1000)}`,
      `processes ${whole(busySeconds * 40)}\nprocs_running ${Math.ceil(this.load)}\nprocs_blocked 0`,
    ];
    this.#write("proc/stat", stat.join("\n"));
    const traffic = (bytes: number): string => whole(bytes, bytes / 1200, 0, 0, 0, 0, 0, 0);
    this.#write("proc/net/dev", `Inter-|\n face |\n  eth0: ${traffic(received)} ${traffic(sent)}`);
    const transfers = (bytes: number): string => whole(bytes / 65_536, 0, bytes / 512, bytes / 200_000);
    const busyMs = (read + written) / 500_000;
    this.#write("proc/diskstats", `8 0 sda ${transfers(read)} ${transfers(written)} 0 ${whole(busyMs, busyMs)}`);
    this.#write("proc/loadavg", `${this.#loads.map((load) => load.toFixed(2)).join(" ")} 1/200 1000`);
    this.#write("proc/uptime", `${whole((Date.now() - this.#bootedAt) / 1000)}.00 0.00`);
    const free = 1 - Number(this.#memoryShare.toFixed(3));
    const shares = {
      MemTotal: 1,
      MemFree: 0.3 * free,
      MemAvailable: free,
      Buffers: 0.05 * free,
      Cached: 0.65 * free,
      SwapTotal: 0.125,
      SwapFree: 0.12,
    };
    const memory = Object.entries(shares).map(([key, share]) => `${key}: ${whole(share * memoryGiB * 2 ** 20)} kB`);
    this.#write("proc/meminfo", memory.join("\n"));
  }

  #publishSlowFigures(): void {
    const { cores, memoryGiB, programs } = this.#role;
    Object.entries(programs).forEach(([name, [cpu, memory]], index) => {
      const pid = 1 + index * 431;
      const ticks = Math.floor(cpu * this.#counts.busySeconds * cores * TICKS_PER_SECOND);
      const pages = Math.floor((memory * this.#memoryShare * memoryGiB * 2 ** 30) / PAGE_BYTES);
      this.#write(
        `proc/${pid}/stat`,
        `${pid} (${name}) S 1 1 1 0 -1 0 0 0 0 0 ${ticks} 0 0 0 20 0 ${1 + 7 * index} 0 100 0 ${pages}`,
      );
    });
    this.#write("sys/class/hwmon/hwmon0/temp1_input", String(Math.round(34 + (42 * this.load) / cores) * 1000));
  }

  /** By a rename, since the agent may read at any moment. */
  #write(file: string, text: string): void {
    if (this.#written.get(file) === text) return;
    const [path, draft] = [join(this.#root, file), join(this.#root, "draft")];
    if (!this.#written.has(file)) mkdirSync(dirname(path), { recursive: true });
    this.#written.set(file, text);
    writeFileSync(draft, `${text}\n`);
    renameSync(draft, path);
  }
}
