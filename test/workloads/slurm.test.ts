import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { workloadManager } from "../../collector/workloads/list.ts";
import { readStatus } from "../../collector/workloads/slurm/status.ts";
import { announceBoots } from "../../collector/workloads/slurm/stayed-on.ts";

test.each([
  ["idle|none", "enabled on 0"],
  ["idle+power_down|none", "enabled on 0"],
  ["idle+powering_down|none", "enabled off 0"],
  ["idle+powered_down|none", "enabled off 0"],
  ["allocated+powered_down|none", "enabled off 1"],
  ["mixed+not_responding+powering_up|none", "enabled on 1"],
  ["idle+completing|none", "enabled on 1"],
  ["allocated+drain|wakeherd: a | b", "disabled on 1"],
  ["idle+drain|ask wakeherd: why", "withheld on 0"],
  ["idle+drain+fail|wakeherd: x", "withheld on 0"],
  ["down|new disk", "withheld on 0"],
  ["down+not_responding|Not responding", "enabled on 0"],
  ["down+powered_down|ResumeTimeout reached", "enabled off 0"],
])("%s is %s", (line, expected) => {
  const [{ standing }] = readStatus([`node n1|${line}`]);
  expect(`${standing.state} ${standing.wants.power} ${standing.work.length}`).toBe(expected);
});

test("a job holds each node of its host list once, also where Slurm calls the node idle", () => {
  const nodes = ["n08", "n09", "n09", "n10"].map((name) => `node ${name}|idle|none`);
  const read = readStatus([
    ...nodes,
    "node a reason's second line",
    "job 7|SUSPENDED|n[09-10],other",
    "job 8|STAGE_OUT|",
  ]);
  const pin = { code: "job", reason: "Slurm's job 7 is suspended on it" };
  expect(read.map(({ standing }) => standing.work.map((work) => work.pin))).toEqual([[], [pin], [pin]]);
  expect(() => readStatus(["job 7 RUNNING n1"])).toThrow("squeue printed");
});

test("an answer that is cut short fails, and a reason stays on its line", async () => {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-slurm-"));
  const manager = workloadManager(folder).parse({ type: "slurm", socket: "gateway" });
  const { signal } = new AbortController();
  await expect(manager.survey(["n1"], signal)).rejects.toThrow("run systemd/slurm/install.sh");
  const answers = ["node n1|idle|none\n", "node n1.hpc|idle|none\ndone\n", "done\n"];
  const asked = [];
  const server = createServer((socket) =>
    socket.once("data", (line) => (asked.push(String(line)), socket.end(answers.shift()))),
  );
  onTestFinished(() => (server.close(), rmSync(folder, { recursive: true })));
  await once(server.listen(join(folder, "gateway")), "listening");
  await expect(manager.survey(["n1"], signal)).rejects.toThrow("n1");
  expect([...(await manager.survey(["n1", "n2"], signal)).nodes.keys()]).toEqual(["n1"]);
  await manager.cordon("n1", "hot\nundrain n2\u001b", signal);
  expect(asked.at(-1)).toBe("drain n1.hpc hot undrain n2\n");
});

test("a boot is announced once for a node that stayed on, and for one that booted only when Slurm does not see that", () => {
  const fleet = new Map([
    ["kept", { name: "kept", state: "up", stateSince: 0 }],
    ["woken", { name: "woken", state: "off" }],
  ]);
  const story = [];
  const run = ({ name }) => (story.push(`run ${name}`), () => story.push(`withdraw ${name}`));
  const surveyed = announceBoots({ named: (name) => fleet.get(name) }, { run });
  const resuming = (...names) => new Map(names.map((name) => [name, { isResuming: true }]));
  surveyed(resuming("kept", "woken"), 1000);
  fleet.set("woken", { name: "woken", state: "up", stateSince: 30_000 });
  surveyed(resuming("kept", "woken"), 40_000);
  expect(story).toEqual(["run kept"]);
  surveyed(resuming("woken"), 90_000);
  expect(story).toEqual(["run kept", "withdraw kept", "run woken"]);
});
