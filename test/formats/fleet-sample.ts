import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { createServer } from "node:http";
import { join } from "node:path";
import { Replicas } from "../../agent/deployments/replicas.ts";
import { PowerErrand } from "../../agent/power/errand.ts";
import { viewKeyPair } from "../../collector/api/certificate.ts";
import { Authority } from "../../collector/identity/authority.ts";
import { Database } from "../../collector/storage/database.ts";
import { writeTree } from "../probes/machine.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";

const restart = ["sh", "-c", "echo $$ >app.pid; while test -e app.pid; do sleep 0.1; done"];
const when = (fact, operator, value) => ({ all: [{ fact, operator, value }] });
const rules = [
  { name: "busy", conditions: when("load.one", "greaterThan", 1), event: { type: "notify" } },
  {
    name: "mend",
    level: "act",
    local: true,
    conditions: when("service.up", "equal", false),
    event: { type: "restart" },
  },
];

/** A collector with every part that keeps tables. Its receiver and its remote store refuse, so that things wait. */
export async function startSampleCollector() {
  const refusing = createServer((_, response) => response.writeHead(503).end());
  await once(refusing.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${refusing.address().port}/`;
  const config = {
    view: { listen: "127.0.0.1:0" },
    // One pool's node never joins and the other's has no card and is kept awake, so nothing is ever switched.
    pools: { lab: { nodes: "ghost" }, batch: { nodes: "web1", keepAwake: 1 } },
    deployments: { web: { unit: "web@.service", pool: "lab", replicas: 0, ports: "8001-8002" } },
    workers: { plain: { pool: "batch" } },
    notify: { receivers: { hook: { type: "webhook", url } }, groupWait: "20ms" },
    history: { remote: { write: url, query: url } },
  };
  return LoopbackFleet.start({ config, rules: { "rules.json": rules } });
}

/** Stops it, and adds the one table that a view on loopback does without. */
export async function stopSampleCollector(fleet) {
  await fleet.collector.stop();
  await changeDatabase(join(fleet.data, "wakeherd.db"), (database) => {
    const authority = Authority.open(database);
    viewKeyPair({ listen: { host: "192.0.2.1", port: 7411 } }, database, (names) => authority.viewCredentials(names));
  });
}

/**
 * It works on a copy. A closed connection lingers until its statements are garbage, and would leave this process with
 * an outdated index of the log of a file that a collector goes on to use.
 */
export async function changeDatabase(path, change) {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
  const copy = join(folder, "copy.db");
  copyFileSync(path, copy);
  const database = new Database(copy, console);
  await change(database);
  database.close();
  for (const ending of ["-wal", "-shm"]) rmSync(path + ending, { force: true });
  copyFileSync(copy, path);
  rmSync(folder, { recursive: true });
}

/** The two files that would need a machine to wake and a systemd, from the parts that write them. */
function keepOrders(dataDir) {
  const wakes = [{ node: "pc1", at: 0, targets: [{ mac: "02:00:00:00:00:01", subnet: "127.0.0.0/8" }] }];
  new PowerErrand({ dataDir, log: console }).receive({ type: "hold", wakes, port: 9, staggerMs: 100 });
  const template = "web@.service";
  const size = { cores: 1, bytes: 1e9 };
  const spec = { id: "r1", deployment: "web", template, instance: 8001, requests: size, revision: "a", round: 0 };
  const effect = () => new Promise(() => {});
  const replicas = new Replicas({ dataDir, templates: [template], log: console, effect, changed() {} });
  replicas.obey([{ spec, limits: size }], []);
  replicas.close();
}

/** Uses a fleet of one for a moment, and leaves its backup and its stopped agent's files. */
export async function useFleet(fleet) {
  const inventory = {
    hostname: "web1",
    os: { platform: "linux", distribution: "Debian GNU/Linux", release: "12", kernel: "6.1.0", architecture: "x64" },
    cpu: { model: "Made-up processor", cores: 1, physicalCores: 1 },
    memoryBytes: 2 ** 30,
    interfaces: [],
  };
  writeTree(fleet.folder, {
    "proc/loadavg": "1.25 1.50 1.75 1/100 4711\n",
    "proc/stat": "cpu  1 2 3 4\ncpu0 1 2 3 4\n",
    "inventory.json": JSON.stringify(inventory),
  });
  const [agent] = await fleet.join(["web1"], {
    domain: "lab",
    flags: ["--procfs", join(fleet.folder, "proc"), "--sysfs", join(fleet.folder, "proc")],
    env: { WAKEHERD_INVENTORY: join(fleet.folder, "inventory.json") },
    config: {
      probes: ["load", "services", "checks"],
      services: { app: { pidFile: "app.pid", restart } },
      jobs: { workers: ["plain"], user: "nobody" },
    },
  });
  const holds = (name) => until(`the agent has ${name}`, () => existsSync(join(agent.data, name)));
  await holds("local-rules.json");
  await fleet.cli("restart", "web1", "app");
  await until("the rule fires", async () => (await fleet.api("/alerts")).some(({ state }) => state === "firing"));
  for (const [route, body] of [
    ["/users", { name: "ada", role: "operator", password: "a sample's password" }],
    ["/api-tokens", { name: "script" }],
    ["/nodes/label", { nodes: "web1", set: { room: "b12" } }],
    ["/acks", { all: true, comment: "known" }],
    ["/silences", { nodes: "web1", rule: "mend" }],
    ["/classes", { pool: "lab", class: { date: "2027-03-01", start: "09:00", end: "10:00" } }],
    ["/deployments/web/scale", { replicas: 0 }],
    ["/jobs", { worker: "plain", command: ["true"] }],
  ]) {
    await fleet.api(route, { body });
  }
  writeFileSync(join(fleet.folder, "push.jsonc"), '[{ "settings": { "interval": "500ms" } }]');
  await holds("pushed.json");
  await stopSampleCollector(fleet);
  const spooled = () => readdirSync(join(agent.data, "spool"));
  await until("the agent spools", () => spooled().length > 0);
  await agent.stop();
  keepOrders(agent.data);
  const { file } = await fleet.cli("backup", join(fleet.folder, "sample.backup"));
  return { backup: file, agent: agent.data, spool: join(agent.data, "spool", spooled()[0]) };
}
