import { expect, test } from "vitest";
import { CORE_PROBES, MACHINE_PROBES } from "../../shared/probes/defaults.ts";
import { meminfo, oneProbe, under } from "./machine.ts";
import { counters, pressure, tcp } from "./trees.ts";

const MIB = 2 ** 20;
const ID = "0123456789ab".padEnd(64, "c");

// The GPU's probe goes by the PATH, and so by the machine that runs the test.
test.each(MACHINE_PROBES.filter((name) => !CORE_PROBES.includes(name) && name !== "gpu"))(
  "%s is silent on a machine without its subject",
  async (name) => expect((await oneProbe(name).step()).sample).toBeUndefined(),
);

test("pressure appears when the kernel has it, as a share of the time", async () => {
  const host = await oneProbe("pressure").step(under("proc/pressure", { cpu: "" }));
  expect(host.sample).toBeUndefined();
  await (await host.step(pressure())).step(pressure(250_000));
  const facts = ["cpuPercent", "memoryFullPercent", "ioPercent"].map((name) => host.fact(`pressure.${name}`));
  expect(facts).toEqual([25, 12.5, 0]);
});

test("OOM kills and open files are read, and a kernel that does not count kills has no figure", async () => {
  const host = await oneProbe("vmstat").step(counters);
  expect(host.fact("memory.oomKills")).toBe(4);
  expect((await host.step({ "proc/vmstat": "pswpin 1\n" })).fact("memory.oomKills")).toBeUndefined();
  expect((await oneProbe("files").step(counters)).fact("files.usedPercent")).toBe(90);
});

test("TCP's counters are found by their titles", async () => {
  const host = await (await oneProbe("tcp").step(tcp())).step(tcp(1090, 20));
  const facts = ["established", "timeWait", "retransmitsPerSecond", "retransmitPercent", "listenDropsPerSecond"];
  expect(facts.map((name) => host.fact(`tcp.${name}`))).toEqual([42, 5, 10, 10, 0]);
  expect((await host.step()).fact("tcp.retransmitPercent")).toBeUndefined();
});

test("sockets of both families are counted by state over many pages, unless they are too many", async () => {
  const table = (address, states) =>
    `  sl  local_address rem_address   st\n${states.map((state, at) => `${String(at).padStart(4)}: ${address}:0050 ${address}:0000 ${state} 00000000:00000000 00:00000000`).join("\n")}`;
  const host = await oneProbe("sockets").step(
    under("proc/net", {
      tcp: table("0100007F", ["0A", ...Array(500).fill("08")]),
      tcp6: table("0".repeat(32), ["0A", "01"]),
    }),
  );
  expect(host.fact("tcp.connections")).toMatchObject({ listen: 2, close_wait: 500, established: 1, syn_sent: 0 });
  await host.step({ "proc/net/sockstat": "TCP: inuse 1 orphan 0 tw 90000 alloc 20000 mem 1\n" });
  expect(host.fact("tcp.connections").listen).toBeUndefined();
});

const v2 = (path, cpuMs, limit = "max") =>
  under(`sys/fs/cgroup/${path}`, {
    "cpu.stat": `usage_usec ${cpuMs * 1000}\nuser_usec 1`,
    "memory.current": 300 * MIB,
    "memory.stat": `anon 1\ninactive_anon 7\ninactive_file ${44 * MIB}\nactive_file 9`,
    "memory.max": limit,
  });

const v1 = (path, cpuMs, limit = "9223372036854771712") => ({
  ...under(`sys/fs/cgroup/cpu,cpuacct/${path}`, { "cpuacct.usage": cpuMs * 1e6 }),
  ...under(`sys/fs/cgroup/memory/${path}`, {
    "memory.usage_in_bytes": 300 * MIB,
    "memory.stat": `inactive_file 1\ntotal_inactive_file ${44 * MIB}`,
    "memory.limit_in_bytes": limit,
  }),
});

test.each([
  ["2", v2],
  ["1", v1],
])("units and containers are found and measured in cgroups of version %s", async (_, cgroup) => {
  const tree = (cpuMs) => ({
    ...cgroup("system.slice/nginx.service", cpuMs),
    ...cgroup("system.slice/nginx.service/inner.service", cpuMs),
    ...cgroup("system.slice/system-getty.slice/getty@tty1.service", 0),
    ...cgroup("system.slice/run-u7.service", 0),
    ...cgroup("system.slice/wakeherd-job-7c9e6679-7425-40de-944b-e07fc1f90ae7.service", 0),
    ...cgroup("wh.slice/wh-3fa90c12d4e7.slice/wh-3fa90c12d4e7.service", 0),
    ...cgroup("user.slice/user-1000.slice", 0),
    ...cgroup(`docker/${ID}`, 2 * cpuMs, 512 * MIB),
    ...cgroup(`kubepods.slice/kubepods-pod1_2.slice/cri-containerd-${"d".repeat(64)}.scope`, 0),
    ...cgroup(`machine.slice/libpod-conmon-${"e".repeat(64)}.scope`, 0),
    ...cgroup("machine.slice/machine-web\\x2d1.scope", 0),
    ...cgroup("lxc.payload.mail", 0),
  });
  const host = await (await oneProbe("cgroups").step(tree(5000))).step(tree(5750));
  expect(host.fact("unit.cpuPercent")).toEqual({ "getty@tty1.service": 0, "nginx.service": 75, "user-1000.slice": 0 });
  expect(host.fact("container.cpuPercent")).toEqual({ "0123456789ab": 150, dddddddddddd: 0, mail: 0, "web-1": 0 });
  expect(host.fact("unit.memoryBytes")["nginx.service"]).toBe(256 * MIB);
  expect(host.fact("container.memoryUsedPercent")).toEqual({ "0123456789ab": 50 });
});

test("a unit that runs for one period leaves the layout alone, and one without the memory controller has no memory", async () => {
  const host = await oneProbe("cgroups").step(under("sys/fs/cgroup/a.service", { "cpu.stat": "usage_usec 1" }));
  const { layout } = host.sample;
  await host.step({ ...v2("brief.service", 0), ...v2("b.service", 0) });
  expect(host.sample.layout).toBe(layout);
  host.remove("sys/fs/cgroup/brief.service");
  expect((await host.step()).fact("unit.memoryBytes")).toStrictEqual({
    "a.service": undefined,
    "b.service": 256 * MIB,
  });
});

test.each([
  ["its own cgroup namespace", { ...v2(".", 0, 512 * MIB), "proc/self/cgroup": "0::/\n" }],
  ["the host's cgroups", { ...v2(`docker/${ID}`, 0, 512 * MIB), "proc/self/cgroup": `0::/docker/${ID}\n` }],
  ["version 1", { ...v1(".", 0, 512 * MIB), "proc/self/cgroup": `4:memory:/docker/${ID}\n0::/\n` }],
])("in a container of 512 MiB with %s, its figures are given and the others marked as the host's", async (_, files) => {
  const host = await oneProbe("ownContainer").step({ ...files, ...meminfo({ MemTotal: 64e6 }) });
  const facts = ["memoryLimitBytes", "memoryUsedPercent", "hostFigures"].map((name) =>
    host.fact(`ownContainer.${name}`),
  );
  expect(facts).toEqual([512 * MIB, 50, true]);
});

test("a container without a limit is marked too, but a limit on the agent's unit is no container", async () => {
  expect((await oneProbe("ownContainer").step({ ".dockerenv": "" })).fact("ownContainer.hostFigures")).toBe(true);
  const unit = "system.slice/wakeherd-agent.service";
  const host = await oneProbe("ownContainer").step({ ...v2(unit, 0, 512 * MIB), "proc/self/cgroup": `0::/${unit}\n` });
  expect(host.sample).toBeUndefined();
});
