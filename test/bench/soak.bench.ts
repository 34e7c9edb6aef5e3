// A collector under systemd for over an hour, with three real hosts that suffer faults, generated nodes that come and
// go, a scraper and queries. The history's size limit is low, so that retention works for most of the time.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Fleet } from "../lab/fleet.ts";
import type { Host } from "../lab/host.ts";
import { Lab } from "../lab/lab.ts";
import { fiftyRules, ORDINARY_HEADROOM } from "./fifty-rules.ts";
import { row, type Row } from "./row.ts";
import { median } from "./statistics.ts";

const MINUTES = Number(process.env.MINUTES ?? 66);
const NODES = 1000;
const FLAT = { atMost: 1.1 };

const repair = {
  name: "nginx-down",
  level: "act",
  conditions: { all: [{ fact: "service.up", params: { name: "nginx" }, operator: "equal", value: false }] },
  event: { type: "restart", params: { service: "nginx" } },
};

const FAULTS: ((lab: Lab, host: Host) => Promise<unknown>)[] = [
  (_, host) => host.signalUnit("nginx", "KILL"),
  (lab, host) => lab.network.pullCable(host).then((heal) => sleep(20_000).then(heal)),
  (_, host) => host.agent.signal("KILL"),
  (_, host) => host.reboot(),
  (_, host) => host.cutPower().then(() => sleep(20_000).then(() => host.boot())),
  (lab, host) => lab.network.lose(20, [host]).then((heal) => sleep(20_000).then(heal)),
  (_, host) => host.agent.signal("STOP").then(() => sleep(10_000).then(() => host.agent.signal("CONT"))),
];

type Reading = Record<"pid" | "privateMiB" | "descriptors", number>;

async function readProcess(host: Host, kind: "agent" | "collector"): Promise<Reading> {
  const pid = await host[kind].pid();
  const script = `sed -n 's/^RssAnon: *\\(.*\\) kB/\\1/p' /proc/${pid}/status; ls /proc/${pid}/fd | wc -l`;
  const [kiB, descriptors] = (await host.exec(script)).split("\n").map(Number);
  return { pid, privateMiB: kiB! / 1024, descriptors: descriptors! };
}

async function startGenerated(lab: Lab, fleet: Fleet): Promise<ChildProcess> {
  const script = fileURLToPath(new URL("soak-fleet.ts", import.meta.url));
  const node = [process.execPath, "--import", import.meta.resolve("tsx"), script, await fleet.token(), `${NODES}`];
  const generator = lab.holder.spawn(
    ["nsenter", `--net=/run/netns/${fleet.host.name}`, ...node],
    ["ignore", "pipe", 2],
  );
  const lines = createInterface(generator.stdout!);
  await Promise.race([once(lines, "line"), once(generator, "exit")]);
  lines.on("line", (scrapped) => void fleet.host.run(["wakeherd", "node", "remove", "--yes", scrapped]));
  return generator;
}

/** Scrapes the whole fleet, as Prometheus would, and gives a reader of the collector's own metrics. */
async function scrape({ host }: Fleet): Promise<(name: string) => number> {
  const socketPath = `${host.collector.data}/api.sock`;
  const get = `http.get({ socketPath: "${socketPath}", path: "/metrics" }, (page) => page.pipe(process.stdout))`;
  const page = await host.exec(["sh", "-c", 'node -e "$0" | grep -E "^(wakeherd_(ev|ingest|storage)|process_)"', get]);
  return (name) => Number(page.split(`${name} `)[1]!.split("\n")[0]);
}

/** The last third of the run against the third before it. */
function flatness(quantity: string, unit: string, figures: number[]): Row {
  const third = Math.floor(figures.length / 3);
  const peer = { name: "the third before", figure: median(figures.slice(-2 * third, -third)) };
  return row({ quantity: `${quantity}, last third`, unit, ours: figures.slice(-third), peer, target: FLAT });
}

export async function run(): Promise<Row[]> {
  const lab = await Lab.start();
  try {
    const [head, ...hosts] = await lab.addHosts(["head", "web1", "web2", "web3"]);
    for (const host of hosts) await host.exec("systemctl enable --now nginx");
    const rules = { "repair.json": repair, "fifty.json": fiftyRules(ORDINARY_HEADROOM) };
    const fleet = await Fleet.start(head, { rules, config: { history: { maxSize: "80MB" } } });
    await fleet.join(hosts, { config: { services: { nginx: { unit: "nginx.service" } } } });
    // The generated nodes need the agent's port on this host's loopback.
    await fleet.join([head], { flags: ["--address", head.address] });
    const generator = await startGenerated(lab, fleet);

    const minutes = [];
    for (let minute = 0, began = performance.now(); minute < MINUTES; minute++) {
      if (generator.exitCode !== null) throw new Error("the generated fleet has ended");
      await FAULTS[minute % FAULTS.length]!(lab, hosts[minute % hosts.length]!);
      await fleet.cli("query", "cpu.busyPercent", "--since", "10m", "--step", "1m");
      await sleep(began + (minute + 1) * 60_000 - performance.now());
      const metric = await scrape(fleet);
      const reading = {
        collector: await readProcess(head, "collector"),
        agent: await readProcess(head, "agent"),
        megabytes: metric("wakeherd_storage_bytes") / 1e6,
        delayMs: 1000 * metric('wakeherd_event_loop_delay_seconds{which="p99"}'),
        cpuSeconds: metric("process_cpu_seconds_total"),
        samples: metric("wakeherd_ingest_samples_total"),
      };
      console.error(minute + 1, JSON.stringify(reading));
      minutes.push(reading);
    }

    const [first, last] = [minutes[0]!, minutes.at(-1)!];
    if (last.collector.pid !== first.collector.pid || last.agent.pid !== first.agent.pid)
      throw new Error("a daemon died");
    await fleet.untilUp(hosts);
    const cost = (1e6 * (last.cpuSeconds - first.cpuSeconds)) / (last.samples - first.samples);
    const delays = minutes.map(({ delayMs }) => delayMs);
    return [
      ...(["collector", "agent"] as const).flatMap((kind) => [
        flatness(
          `The ${kind}'s private memory`,
          "MiB",
          minutes.map((each) => each[kind].privateMiB),
        ),
        flatness(
          `The ${kind}'s descriptors`,
          "",
          minutes.map((each) => each[kind].descriptors),
        ),
      ]),
      flatness(
        "The database",
        "MB",
        minutes.map(({ megabytes }) => megabytes),
      ),
      row({ quantity: "Event-loop delay at p99, each minute", unit: "ms", ours: delays, target: { atMost: 100 } }),
      row({ quantity: "The same in the worst minute", unit: "ms", ours: Math.max(...delays), target: { atMost: 100 } }),
      row({ quantity: "The collector's CPU for all that it did", unit: "µs/sample", ours: cost }),
    ];
  } finally {
    await lab.end();
  }
}
