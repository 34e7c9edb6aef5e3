import { readFileSync } from "node:fs";
import { parse } from "jsonc-parser";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openView } from "./browser.ts";
import { CHECKOUT } from "./daemon.ts";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { PowerFixtures } from "./power-fixtures.ts";

// examples/queue on a host that sleeps until a job needs it, and a plain type on the collector's own host.

const { unit, container } = parse(readFileSync("examples/queue/collector.jsonc", "utf8")).workers;
const ODD = `<img src=x onerror=alert(1)> $HOME \${PATH} $$ %n "a b" \\ ;`;
const SAY = [
  "sh",
  "-c",
  '[ $(id -u) -gt 60000 ] && echo unprivileged; ls /tmp; touch /tmp/left; sudo -n true 2>/dev/null || printf "%s|" "$@"',
  "-",
  ODD,
  "",
];

let lab, power, fleet, head, node, holder;

const submit = async (worker, flags, ...command) =>
  JSON.parse(
    await head.exec([
      "wakeherd",
      "submit",
      "--json",
      "--estimate",
      "1s",
      "--worker",
      worker,
      ...flags,
      "--",
      ...command,
    ]),
  );
const job = ({ id }) => fleet.api(`/jobs/${id}`);
const outputOf = async ({ id }) => (await fleet.cli("jobs", "output", String(id))).output;
const unitsOfWorkers = () => node.exec("systemctl list-units --no-legend 'wh-*' 'wakeherd-job-*'");

beforeAll(async () => {
  lab = await Lab.start();
  [head, node] = await lab.addHosts(["head", "node"]);
  power = await PowerFixtures.start(lab, head);
  await power.equip([node]);
  for (const host of [head, node]) {
    await host.exec(`install -m 440 ${CHECKOUT}/examples/queue/sudoers /etc/sudoers.d/wakeherd-jobs`);
  }
  await head.exec("mkdir -m 755 /run/libvirt; echo 127.0.1.1 head >>/etc/hosts");
  // The lab's hosts have the same Debian as the machine, but not this program.
  await node.exec(
    "base64 -d >/usr/bin/systemd-nspawn; chmod 755 /usr/bin/systemd-nspawn",
    readFileSync("/usr/bin/systemd-nspawn", "base64"),
  );
  await node.exec("mkdir -p /var/lib/machines/worker; echo 127.0.1.1 node >>/etc/hosts");
  const desk = {
    pool: "always",
    cores: 0.5,
    start: ["sh", "-c", 'echo "vnc://$WAKEHERD_NODE_ADDRESS:590$WAKEHERD_SEAT"'],
  };
  const slow = { startTime: "1m", stopTime: "20s" };
  fleet = await Fleet.start(head, {
    rules: {},
    config: {
      timeZone: "UTC",
      power: power.config,
      nodes: { node: { wakeOnLan: true, bootTime: "30s", cores: 2 }, head: { cores: 2, seats: 2 } },
      pools: {
        batch: { nodes: "node", idleAfter: "10s", shortestSleep: "1s" },
        always: { nodes: "head", keepAwake: 1 },
      },
      workers: { unit: { ...unit, ...slow }, container: { ...container, ...slow }, plain: { pool: "always" }, desk },
    },
  });
  await head.exec("mkdir -m 1777 /srv/shared");
  const jobs = { workers: ["plain", "desk"], writable: ["/srv/shared", "/srv/absent"] };
  await fleet.join([head], { config: { probes: ["load"], jobs } });
  await fleet.join([node], { config: { probes: ["load"], jobs: { workers: ["unit", "container"] } } });
});
afterAll(() => lab?.end());

test("a plain job has an account that cannot reach the agent or use sudo, outlives its restart, and leaves nothing behind", async () => {
  await expect
    .poll(async () => (await fleet.cli("jobs", "workers")).types.map(({ nodes }) => nodes).slice(2))
    .toEqual([1, 1]);
  const script = `echo "\${USER%-*}"; printf '%s\\n' "$0"; setsid sleep 4321 &
    for path in /var/lib/wakeherd-agent /run/wakeherd-jobs.sock /run/wakeherd-effector.sock /run/libvirt; do
      [ ! -r $path ] || echo "reads $path"
    done
    sudo -n ${unit.stop[2]} stop 2>/dev/null && echo "uses sudo"
    until [ -e /srv/go ]; do sleep 0.2; done; echo done`;
  const running = await submit("plain", [], "sh", "-c", script, ODD);
  await expect.poll(() => outputOf(running)).toContain("wh-user");
  await head.agent.stop();
  await head.write("/srv/go", "");
  await head.agent.start();
  await fleet.cli("jobs", "wait", String(running.id));
  expect(await outputOf(running)).toBe(`wh-user\n${ODD}\ndone\n`);
  expect((await head.run(["pgrep", "-f", "^sleep 4321"])).stdout).toBe("");
});

test("a plain job has neither the groups, files and processes of the types' commands, nor another user's", async () => {
  await head.exec(`groupadd machines; usermod -aG machines wakeherd-job
    install -m 660 -g machines /dev/null /run/machines.sock
    install -d -m 700 -o wakeherd-job /var/lib/wakeherd-jobs
    systemd-run --quiet --uid=wakeherd-job --unit=maker sh -c 'exec sleep 4322'`);
  const first = await submit("plain", [], "sh", "-c", 'echo mine >notes; echo "$HOME" >/srv/shared/home; sleep 4322');
  await expect.poll(async () => (await head.run(["pgrep", "-cf", "^sleep 4322"])).stdout).toBe("2\n");
  const script = `for path in /run/machines.sock /var/lib/wakeherd-jobs "$(cat /srv/shared/home)/notes" notes; do
      [ ! -r "$path" ] || echo "reads $path"
    done
    for pid in $0; do kill -0 $pid 2>/dev/null && echo "can kill $pid"; done; echo done`;
  const command = ["sh", "-c", script, await head.exec(["pgrep", "-f", "^sleep 4322"])];
  const { token } = await fleet.cli("api-token", "create", "other", "--scope", "jobs");
  const other = await head.exec([
    "env",
    `WAKEHERD_API_TOKEN=${token}`,
    ..."wakeherd submit --url http://127.0.0.1:7411 --json --follow --worker plain --".split(" "),
    ...command,
  ]);
  expect(JSON.parse(other).output).toBe("done\n");
  await fleet.cli("jobs", "cancel", String(first.id));
  await head.exec("systemctl stop maker");
  expect((await submit("plain", ["--follow"], "cat", "notes")).output).toBe("mine\n");
});

test("the page follows and cancels a job, and lists a class's desktops", async () => {
  const link = new URL((await fleet.cli("login")).url);
  link.port = await head.reach(Number(link.port));
  const view = await openView(link.href);
  const { page } = view;
  try {
    const at = (ms) => new Date(Date.now() + ms).toISOString().slice(0, 16).split("T");
    const [[date, start], [, end]] = [at(0), at(3_600_000)];
    await fleet.cli(
      "classes",
      "add",
      "always",
      "--title",
      "CAD",
      "--date",
      date,
      "--start",
      start,
      "--end",
      end,
      "--seats",
      "2",
      "--worker",
      "desk",
      "--image",
      "cad-2027",
    );
    const { id } = await submit("plain", [], "sh", "-c", 'printf "%s\\n" "$0"; sleep 600', ODD);
    await view.show("/jobs");
    await page.getByRole("table", { name: "Seats of CAD" }).getByText(`vnc://${head.address}:5902`).waitFor();
    await page.locator(`tr[data-key="${id}"]`).getByText("running").waitFor();
    expect(await view.faults()).toEqual([]);
    await page
      .getByRole("link", { name: `Job ${id}` })
      .first()
      .click();
    await page.getByRole("group", { name: "What it printed" }).getByText(ODD).waitFor();
    expect(await view.faults()).toEqual([]);
    await page.getByRole("button", { name: `Cancel job ${id}` }).click();
    await page.getByRole("button", { name: "Cancel the job" }).click();
    await page.getByText("browser:local cancelled it").waitFor();
    await expect.poll(async () => (await head.run(["pgrep", "-f", "^sleep 600"])).stdout).toBe("");
    expect(view.errors).toEqual([]);
  } finally {
    await view.close();
  }
});

test("jobs wake a host, and run in a reused unit", async () => {
  await expect.poll(async () => (await fleet.node(node)).state).toBe("off");
  // It keeps the host on between the other jobs, and is still running when the host dies.
  holder = await submit("unit", ["--estimate", "10m"], "sleep", "601");
  const first = await submit("unit", [], ...SAY);
  await fleet.cli("jobs", "wait", String(first.id));
  const second = await submit("unit", ["--follow"], ...SAY);
  const [worker] = (await job(first)).workerIds;
  expect(await outputOf(first)).toBe(`unprivileged\n${ODD}||`);
  expect(second).toMatchObject({
    workerIds: [worker],
    nodes: ["node"],
    late: false,
    output: `unprivileged\nleft\n${ODD}||`,
  });
  expect((await fleet.cli("actions")).at(-1)).toMatchObject({ action: "wake", node: "node", outcome: "succeeded" });
});

test("jobs run in a reused container, and cancelling one removes it", async () => {
  await node.exec("mount --bind / /var/lib/machines/worker");
  const first = await submit("container", ["--follow"], ...SAY);
  const second = await submit("container", [], "sh", "-c", "uname -n; ls /tmp; sleep 602");
  expect(first.output).toBe(`unprivileged\n${ODD}||`);
  await expect.poll(() => outputOf(second)).toBe(`${first.workerIds[0]}\nleft\n`);
  await fleet.cli("jobs", "cancel", String(second.id));
  await expect.poll(unitsOfWorkers).not.toContain(first.workerIds[0]);
  expect((await node.run(["pgrep", "-f", "^sleep 602"])).stdout).toBe("");
  expect(await node.exec("ls /tmp /var/lib/machines/worker/tmp")).not.toContain("left");
  expect(await job(holder)).toMatchObject({ state: "running" });
});

test("jobs on a host that dies fail, and only one that asked for it runs again", async () => {
  const again = await submit("unit", ["--rerun"], "sh", "-c", "[ -e /srv/rebooted ] || sleep 603");
  await expect.poll(async () => (await node.run(["pgrep", "-f", "^sleep 603"])).status).toBe(0);
  await node.write("/srv/rebooted", "");
  await node.cutPower();
  await expect.poll(() => job(holder)).toMatchObject({ state: "failed", reason: "node is down", runs: 1 });
  if (!node.on) await node.boot();
  await expect.poll(() => job(again)).toMatchObject({ state: "succeeded", runs: 2 });
});
