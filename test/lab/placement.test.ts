import { afterAll, beforeAll, expect, test } from "vitest";
import { Lab } from "./lab.ts";
import { MpiCluster, OWN_FOLDER, SHARED_FOLDER } from "./mpi-cluster.ts";
import { PowerFixtures } from "./power-fixtures.ts";

// By latency and load the best pair has the slow host in it, and by load alone also the far one. The spare is asleep.

const ENDLESS = "./jacobi 300 2000000000";
const CURL_RUNS = 'curl -s -H "Authorization: Bearer $WAKEHERD_API_TOKEN" $WAKEHERD_URL/api/runs';

let lab, cluster, fleet, head, slow, far, quick, spare;

const latest = async () => JSON.parse((await cluster.asUser("/", CURL_RUNS)).stdout)[0];

async function leftOn(hosts) {
  const look = `pgrep -l 'jacobi|orted|mpirun'; find /var/tmp /mnt/job /home/ana -name 'wakeherd-*' -path '/var/*' -o -name '.wakeherd-*'`;
  return (await Promise.all(hosts.map((host) => host.run(["sh", "-c", look])))).map(({ stdout }) => stdout).join("");
}

beforeAll(async () => {
  lab = await Lab.start();
  [head, slow, far, quick, spare] = await lab.addHosts(["head", "slow", "far", "quick", "spare"]);
  cluster = await MpiCluster.equip(lab, head, [slow, far, head, quick, spare]);
  const power = await PowerFixtures.start(lab, head);
  await power.equip([spare]);
  await cluster.delay(far, 25);
  const config = {
    power: power.config,
    nodes: { spare: { wakeOnLan: true, bootTime: "10s" } },
    pools: { batch: { nodes: "spare", idleAfter: "1s", shortestSleep: "1s" } },
  };
  fleet = await cluster.startFleet(config, [slow, far, head, quick]);
});
afterAll(() => lab?.end());

test("place leaves out a far host, and a pair that cannot connect", async () => {
  const place = (...words) => fleet.cli("place", "--nodes", "slow,far,head,quick", "--hosts", ...words);
  await expect.poll(() => place("3")).toMatchObject({ hosts: ["head", "quick", "slow"], exact: true });
  const heal = await lab.network.block([slow], [quick]);
  const { hosts, worstLatencyMs } = await place("3").finally(heal);
  expect(hosts).toContain("far");
  expect(hosts.filter((name) => name === "slow" || name === "quick")).toHaveLength(1);
  expect(worstLatencyMs).toBeGreaterThanOrEqual(50);
});

test("run finds the slow host by test runs, and predicts the time", async () => {
  await fleet.untilUp([slow, far, head, quick]);
  await Promise.all([cluster.limit(slow, 0.05), cluster.limit(quick, 0.4), cluster.limit(head, 0.5)]);
  // The grid is so large that an iteration's work outweighs any wait for a busy machine's scheduler.
  const words = `--hosts 2 --nodes slow,far,head,quick --test-for 500ms -- ./jacobi 2800 100 ${SHARED_FOLDER}/out`;
  const run = await cluster.run(SHARED_FOLDER, words);
  await cluster.limit(slow, 0.4);
  expect(run, run.stderr).toMatchObject({ state: "succeeded", hosts: ["head", "quick"], reserved: [] });
  expect(run.placement.candidates.filter(({ hosts }) => hosts.includes("slow"))).not.toEqual([]);
  expect(Math.abs(Math.log10(run.trials[run.chosen].predictedMs / run.tookMs))).toBeLessThan(1);
  expect(run.progress).toMatchObject({ iteration: 100, total: 100, residual: expect.any(Number) });
  expect(await head.exec(`cat ${SHARED_FOLDER}/out`)).toMatch(/^Finished with a change of \S+$/);
  expect(await leftOn([head, slow, quick])).toBe("");
});

test("without a shared folder the program is copied and built, and its output comes back", async () => {
  const folder = `${OWN_FOLDER}/it's here`;
  const solver = "echo $(hostname) $(cat in) >>log; echo spoilt >../real; for n in 1 2 3; do echo step $n; done";
  await head.write(`${folder}/solver.in`, `#!/bin/sh\n${solver}\n`);
  await head.exec(`cd "${folder}"; echo kept >../real; ln -s ../real in; touch big.dump; chown -R ana: ..`);
  const build = "--build 'test ! -e big.dump && install solver.in solver' --exclude '*.dump'";
  const run = await cluster.run(`"${folder}"`, `--hosts 1 --nodes slow,quick ${build} -- ./solver`);
  expect(run, run.stderr).toMatchObject({ state: "succeeded", trials: [expect.anything(), expect.anything()] });
  const [host] = run.hosts;
  expect(await head.exec(`cd "${folder}"; cat ../real wakeherd-run-*/${host}/log; ls wakeherd-run-*/${host}`)).toMatch(
    new RegExp(`^kept\n${host} kept\n(home\n)?log`),
  );
  expect(await leftOn([head, slow, quick])).toBe("");
});

test("a program that fails its test runs is not started, and has touched no real file", async () => {
  const run = await cluster.run(
    SHARED_FOLDER,
    `--hosts 1 --nodes head,quick -- sh -c 'touch made $0; echo no mesh; exit 3' /mnt/job/made2`,
  );
  expect(run).toMatchObject({ state: "failed", trials: Array(2).fill({ fault: "mpirun ended with status 3" }) });
  expect(run.stderr).toContain("no mesh");
  expect(await head.exec(`ls ${SHARED_FOLDER}`)).not.toContain("made");
});

test("a program that names a path outside its copy runs only once", async () => {
  await head.write(`${SHARED_FOLDER}/appender`, `#!/bin/sh\necho ran >>${OWN_FOLDER}/results\n`);
  await head.exec(`chmod +x ${SHARED_FOLDER}/appender`);
  const run = await cluster.run(SHARED_FOLDER, "--hosts 1 --nodes head,quick -- ./appender");
  expect(run.stderr).toContain(`No test runs: ./appender names ${OWN_FOLDER}/results`);
  const written = await Promise.all([head, quick].map((host) => host.run(`cat ${OWN_FOLDER}/results`)));
  expect(written.map(({ stdout }) => stdout.trim()).join("")).toBe("ran");
});

test("a host is woken and held across a restart, progress shows live, and Ctrl-C leaves no rank", async () => {
  await expect.poll(async () => [spare.on, (await fleet.node(spare)).state]).toEqual([false, "off"]);
  await cluster.limit(quick, 0.1);
  const command = `stty cols 120; exec wakeherd run --hosts 2 --nodes quick,spare -- ${ENDLESS}`;
  const typing = "until [ -e /tmp/interrupt ]; do sleep 0.2; done; printf '\\003'; sleep 1";
  const session = cluster.asUser(
    SHARED_FOLDER,
    `(${typing}) | TERM=xterm script -qefc '${command}' /tmp/screen >/dev/null`,
  );
  await expect.poll(latest).toMatchObject({ state: "running", progress: { leftMs: expect.any(Number) } });
  await cluster.limit(spare, 0.1);
  const status = "grep -aoE 'iteration [0-9]+ of 2000000000, [0-9a-z]+ left, residual [0-9]' /tmp/screen";
  await expect.poll(async () => (await head.run(status)).status).toBe(0);

  await head.collector.stop();
  await head.collector.start();
  const reasonOn = async () => (await fleet.api("/power"))[0].nodes[0];
  await expect.poll(reasonOn).toMatchObject({ state: "up", reason: expect.stringContaining("has reserved it") });
  expect(await latest()).toMatchObject({ state: "running", reserved: ["quick", "spare"] });
  expect(await leftOn([spare])).toContain("jacobi");

  await head.exec("touch /tmp/interrupt");
  expect((await session).status).toBe(1);
  expect(await leftOn([head, quick])).not.toMatch(/jacobi|mpirun|wakeherd/);
  expect(await latest()).toMatchObject({ state: "cancelled", reserved: [] });
  await expect.poll(() => spare.on).toBe(false);
});

test("nor does kill -9", async () => {
  await cluster.limit(quick, 0.4);
  const session = cluster.asUser(
    SHARED_FOLDER,
    `echo $$ >/tmp/pid; exec wakeherd run --hosts 1 --nodes quick -- ${ENDLESS} >/dev/null`,
  );
  await expect.poll(() => leftOn([quick])).toContain("jacobi");
  await head.exec("kill -9 $(cat /tmp/pid)");
  await session;
  await expect.poll(() => leftOn([head, quick])).toBe("");
});
