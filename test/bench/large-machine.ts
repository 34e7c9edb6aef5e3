import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const CORES = 256;
const DISKS = 50;
const INTERFACES = 500;
const PROCESSES = 5000;

const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");

/**
 * A folder that stands for /proc on a machine with 256 cores, 50 disks, 500 interfaces and 5,000 processes. The counters
 * of the first three rise every second for as long as this process runs.
 */
export function largeMachine(root: string): string {
  const write = (name: string, text: string): void => {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}~`, text);
    renameSync(`${path}~`, path);
  };
  let second = 86_400;
  const counters = (...rates: number[]): string =>
    rates.map((rate) => Math.floor(rate * (second + Math.random()))).join(" ");
  const ticks = (cores: number): string => counters(...[55, 0, 10, 33, 1, 0, 1, 0, 0, 0].map((rate) => rate * cores));
  const advance = (): void => {
    second++;
    const totals = `intr ${counters(9e5)}\nctxt ${counters(2e6)}\nbtime 1\nprocesses ${counters(40)}\n`;
    const cores = lines(CORES, (core) => `cpu${core} ${ticks(1)}`);
    write("stat", `cpu  ${ticks(CORES)}\n${cores}${totals}procs_running 160\nprocs_blocked 2\n`);
    const io = (): string => counters(60, 5, 4000, 50, 140, 9, 9000, 80, 0, 300, 400, 0, 0, 0, 0, 20, 15);
    write(
      "diskstats",
      lines(DISKS, (disk) => ` 259 ${disk} nvme${disk}n1 ${io()}`),
    );
    const way = (): string => counters(3e6, 2500, 0, 0, 0, 0, 0, 0);
    const head =
      "Inter-|   Receive   |  Transmit\n face |bytes packets errs drop fifo frame compressed multicast|bytes packets errs drop fifo colls carrier compressed\n";
    write("net/dev", head + lines(INTERFACES, (card) => `eth${card}: ${way()} ${way()}`));
  };
  for (const name of ["meminfo", "loadavg", "uptime", "vmstat", "self/mountinfo", "1/mounts"]) {
    write(name, readFileSync(join("/proc", name), "utf8"));
  }
  const rest = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1)!;
  for (let pid = 1; pid <= PROCESSES; pid++) write(`${pid}/stat`, `${pid} (job${pid % 300}) ${rest}`);
  advance();
  setInterval(advance, 1000).unref();
  return root;
}
