import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installPath } from "../../shared/install.ts";
import type { Inventory } from "../../shared/node.ts";
import { SAMPLE_PORT, SSH_PORT } from "./addresses.ts";
import { castOf, FLUSH_COMMAND, type Role } from "./cast.ts";
import { demoRules } from "./rules.ts";
import { SAMPLE_BODY, SAMPLE_NAME, samplePidFile } from "./sample-service.ts";
import type { Keys } from "./stand-ins.ts";
import { weekOfClasses } from "./timetable.ts";

export const PROGRAM = installPath("bin/wakeherd.js");

/** The others would look past the made-up machine, at this one's units and hardware. */
const PROBES = "cpu memory load disk filesystem network uptime power processes sensors services checks".split(" ");

export interface Setting {
  folder: string;
  view: string;
  /** The collector's address, and one for each node. */
  own: string;
  addresses: readonly string[];
  wolPort: number | undefined;
  webhook: string;
  keys: Keys;
}

export interface PlannedNode extends Role {
  address: string;
  mac: string;
  /** Holds its /proc, /sys and /run. */
  root: string;
  hostKeys: string;
  inventory: string;
  hasSample: boolean;
  args: string[];
}

/** The demo's files, and the arguments of each of its processes. */
export interface Plan {
  data: string;
  rules: string;
  timetable: string;
  collector: string[];
  nodes: PlannedNode[];
  sample: { node: string; folder: string; args: string[] };
}

function write(file: string, content: string | object): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === "string" ? content : `${JSON.stringify(content, undefined, 2)}\n`);
  return file;
}

/** An agent that may reboot hands every order to a stand-in. The one that restarts the sample service itself may not. */
function agentConfig({ name, kind, labels }: Role, address: string, sample: Plan["sample"]): object {
  const common = { labels, probes: PROBES, periods: { power: "1s", processes: "2s" } };
  if (name !== sample.node) {
    return { ...common, allowReboot: true, commands: kind === "db" ? { [FLUSH_COMMAND]: { run: ["true"] } } : {} };
  }
  const service = { pidFile: samplePidFile(sample.folder), restart: [process.execPath, PROGRAM, ...sample.args] };
  const http = `http://${address}:${SAMPLE_PORT}/`;
  const check = { http, body: SAMPLE_BODY, service: SAMPLE_NAME, every: "2s", timeout: "1s" };
  return { ...common, services: { [SAMPLE_NAME]: service }, checks: { [SAMPLE_NAME]: check } };
}

function inventoryOf({ name, cores, memoryGiB }: Role, address: string, mac: string): Inventory {
  return {
    hostname: name,
    os: { platform: "linux", distribution: "Debian GNU/Linux", release: "12", kernel: "6.1.0", architecture: "x64" },
    cpu: { model: "Made-up processor", cores, physicalCores: cores },
    memoryBytes: memoryGiB * 2 ** 30,
    interfaces: [{ name: "eth0", mac, addresses: [{ address, mask: "255.0.0.0" }] }],
  };
}

/** The times are seconds where a real fleet's are minutes. */
function collectorConfig({ folder, view, wolPort, webhook, keys }: Setting, cast: Role[], timetable: string): object {
  const desktops = cast.filter(({ kind }) => kind === "pc").map(({ name }) => name);
  const lab = { nodes: desktops.join(), timetable, wakeAhead: "2m", idleAfter: "8s", shortestSleep: "20s" };
  const key = write(join(folder, "power-key"), keys.collector.private);
  const wakeable = wolPort === undefined ? false : undefined;
  return {
    view: { listen: view },
    nodes: Object.fromEntries(cast.map(({ name, watts }) => [name, { watts, bootTime: "10s", wakeable }])),
    pools: desktops.length > 0 ? { lab } : {},
    power: { wolPort, repeatEvery: "2s", hold: "2m", ssh: { port: SSH_PORT, key: { file: key } } },
    energy: { pricePerKWh: 0.31, currency: "EUR", co2KgPerKWh: 0.38 },
    notify: { receivers: { "on-call": { type: "webhook", url: webhook } } },
  };
}

export function writePlan(setting: Setting): Plan {
  const { folder, own, addresses, keys } = setting;
  const cast = castOf(addresses.length);
  const sampleAt = cast.findLastIndex(({ name }) => name === "web1" || name === "web2");
  const sampleFolder = join(folder, SAMPLE_NAME);
  mkdirSync(sampleFolder);
  const sampleArgs = ["demo", "--sample-service", sampleFolder, addresses[sampleAt]!];
  const sample = { node: cast[sampleAt]!.name, folder: sampleFolder, args: sampleArgs };
  const hostKeys = dirname(write(join(folder, "ssh/ssh_host_ed25519_key.pub"), keys.host.public));

  const nodes = cast.map((role, index): PlannedNode => {
    const [address, root] = [addresses[index]!, join(folder, role.name)];
    const flags = {
      data: join(root, "agent"),
      config: write(join(root, "agent.json"), agentConfig(role, address, sample)),
      procfs: join(root, "proc"),
      sysfs: join(root, "sys"),
      name: role.name,
      domain: role.domain,
      address,
    };
    const args = ["agent", ...Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, value])];
    const mac = `02:00:00:00:00:${(index + 1).toString(16).padStart(2, "0")}`;
    const inventory = write(join(root, "inventory.json"), inventoryOf(role, address, mac));
    return { ...role, address, mac, root, hostKeys, inventory, hasSample: index === sampleAt, args };
  });

  const [data, rules] = [join(folder, "collector"), join(folder, "rules")];
  cpSync(installPath("rules"), rules, { recursive: true });
  write(join(rules, "demo.json"), demoRules(sample.node));
  const seats = cast.filter(({ kind }) => kind === "pc").length;
  const timetable = write(join(folder, "timetables/lab.csv"), weekOfClasses(seats, new Date()));
  const config = write(join(folder, "collector.json"), collectorConfig(setting, cast, timetable));
  const collector = ["collector", "--data", data, "--config", config, "--rules", rules, "--address", own];
  return { data, rules, timetable, collector, nodes, sample };
}
