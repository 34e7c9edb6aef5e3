import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { PowerFixtures } from "./power-fixtures.ts";
import { setLoad } from "./procfs.ts";
import { SLURM_SCRIPTS, startSlurm } from "./slurm-cluster.ts";

const RULE = {
  name: "overloaded",
  level: "act",
  conditions: { all: [{ fact: "load.one", operator: "greaterThan", value: 50 }] },
  event: { type: "drain", params: { reason: 'runaway "load" | $(id)' } },
};

const SWITCHING = { timeout: 120_000 };
let lab, power, fleet, head, n1, n2;

const slurm = (node, field) => head.exec(`sinfo -h -N -p all -n ${node.name} -O ${field}:0`);
const stateOf = (node) => () => slurm(node, "StateComplete");
const update = (words) => head.exec(`scontrol update ${words}`);
const submit = (nodes, script) => head.exec(`sbatch --parsable -D /tmp -w '${nodes}' --wrap '${script}'`);
const jobState = (id) => () => head.exec(`squeue -h -t all -j ${id} -o %T`);
const codeOf = (node) => async () => (await fleet.api("/power"))[0].nodes.find(({ name }) => name === node.name).code;
const asSlurm = (...words) => head.run(["runuser", "-u", "slurm", "--", "env", "-i", ...words]);
const told = () => head.exec("journalctl --quiet --output cat --identifier wakeherd-slurm");

beforeAll(async () => {
  lab = await Lab.start();
  [head, n1, n2] = await lab.addHosts(["head", "n1", "n2"]);
  power = await PowerFixtures.start(lab, head);
  await Promise.all([power.equip([n1, n2]), startSlurm(lab, head, [n1, n2])]);
  fleet = await Fleet.start(head, {
    rules: { "overloaded.json": RULE },
    config: {
      power: power.config,
      nodes: { "n[1-2]": { wakeOnLan: true, bootTime: "10s" } },
      pools: { hpc: { nodes: "n[1-2]", workloads: { type: "slurm" } } },
    },
  });
  await head.exec(`
    ${SLURM_SCRIPTS}/install.sh
    systemctl restart slurmctld
    wakeherd api-token create slurm --scope slurm | install -m 400 -o slurm /dev/stdin /etc/wakeherd/slurm-token`);
  const commands = { "slurm-resumed": { run: [`${SLURM_SCRIPTS}/resumed`] } };
  const config = { interval: "1s", probes: ["load"], commands };
  await fleet.join([n1, n2], { load: 0, config });
});
afterAll(() => lab?.end());

test("Slurm's token switches nothing that Slurm has not suspended, and opens nothing else", async () => {
  expect((await asSlurm(`${SLURM_SCRIPTS}/suspend`, "n[1,9]")).status).toBe(1);
  await expect.poll(told).toContain("suspend n9: refused: it is in no pool");
  expect(await told()).toContain("suspend n1: refused: Slurm has not suspended it");
  const way = ["--url", "http://127.0.0.1:7411", "--api-token-file", "/etc/wakeherd/slurm-token"];
  expect(await asSlurm("/usr/bin/wakeherd", "nodes", ...way)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("scope"),
  });
});

test("Slurm suspends hosts, and a job gets one that went off and one that a user kept on", async () => {
  const logOut = await power.logIn(n2);
  await update("nodename=n[1-2] state=power_down");
  await expect.poll(told).toContain("suspend n2: pending");
  await expect
    .poll(() => fleet.api("/nodes"), SWITCHING)
    .toContainEqual(expect.objectContaining({ name: "n1", state: "off" }));
  await expect.poll(codeOf(n2)).toBe("user");
  await expect.poll(() => [n1.on, n2.on]).toEqual([false, true]);
  const boot = await n2.bootId();

  const job = await submit("n[1-2]", "srun touch /tmp/ran");
  await expect.poll(jobState(job), SWITCHING).toBe("COMPLETED");
  await Promise.all([n1, n2].map((node) => node.exec("test -e /tmp/ran")));
  await expect.poll(told).toContain("resume n1: pending");
  expect(await n2.bootId()).toBe(boot);
  await expect.poll(() => n2.exec("systemctl cat slurmd")).not.toContain("wakeherd");
  await logOut();
});

test("a rule drains a node with its reason and resumes it, also after a reboot, but leaves an administrator's drain", async () => {
  await Promise.all([setLoad(n1, 99), setLoad(n2, 99)]);
  const reason = 'wakeherd: drained by rule overloaded: runaway "load" | $(id)';
  await expect.poll(() => Promise.all([slurm(n1, "Reason"), slurm(n2, "Reason")])).toEqual([reason, reason]);
  await n1.reboot();
  await expect.poll(stateOf(n1)).toBe("down+drain");
  await update("nodename=n2 state=drain reason='bad fan'");
  await Promise.all([setLoad(n1, 0), setLoad(n2, 0)]);
  await expect.poll(stateOf(n1)).toBe("idle");
  await expect.poll(codeOf(n2)).toBe("disabled");
  expect((await head.run("wakeherd uncordon n2")).status).toBe(1);
  const gateway = (line) => head.exec(["runuser", "-u", "slurm", `${SLURM_SCRIPTS}/gateway`], `${line}\n`);
  for (const line of ["drain n2 mine", "undrain n2"]) await gateway(line);
  for (const line of ["drain ALL x", "drain n[1-2] x", "down n1"])
    await expect(gateway(line)).rejects.toThrow(/name|knows/);
  expect([await stateOf(n2)(), await slurm(n2, "Reason")]).toEqual(["idle+drain", "bad fan"]);
});

test("a node with a running or suspended job stays on, whoever asks, and goes off when the job has ended", async () => {
  const job = await submit("n1", "sleep 600");
  await expect.poll(jobState(job)).toBe("RUNNING");
  await fleet.cli("shutdown", "n1", "--force", "--no-drain", "--no-wait", "--yes");
  const waits = async () =>
    (await fleet.api("/actions?nodes=n1"))
      .filter(({ outcome }) => outcome === "pending")
      .map(({ reason }) => reason)
      .join();
  await expect.poll(waits).toContain(`job ${job} is running`);

  // Slurm calls a node with a suspended job idle.
  await head.exec(`scontrol suspend ${job}`);
  expect(await stateOf(n1)()).toBe("idle+drain");
  await asSlurm(`${SLURM_SCRIPTS}/suspend`, "n1");
  const status = await head.exec(["runuser", "-u", "slurm", `${SLURM_SCRIPTS}/gateway`], "status\n");
  expect(status).toContain(`job ${job}|SUSPENDED|n1`);
  expect([n1.on, await waits()]).toEqual([true, expect.stringContaining(`job ${job} is`)]);

  await head.exec(`scancel --signal=KILL ${job}`);
  await expect.poll(() => n1.on, SWITCHING).toBe(false);
});
