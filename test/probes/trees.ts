// Files as the kernel writes them, which the tests of facts and the comparison with node_exporter share.
import { under } from "./machine.ts";

const stalls = (some, full) =>
  `some avg10=0.10 avg60=2.00 avg300=3.85 total=${some}\nfull avg10=0.20 avg60=3.00 avg300=4.95 total=${full}`;

export const pressure = (more = 0) =>
  under("proc/pressure", { cpu: stalls(14_036_781 + more, 0), memory: stalls(20, 10 + more / 2), io: stalls(7, 5) });

export const tcp = (sent = 1000, again = 10) =>
  under("proc/net", {
    snmp: `Ip: Forwarding\nIp: 1\nTcp: MaxConn ActiveOpens PassiveOpens CurrEstab OutSegs RetransSegs\nTcp: -1 5 6 42 ${sent} ${again}`,
    netstat: "TcpExt: ListenOverflows ListenDrops\nTcpExt: 2 3\nIpExt: InOctets\nIpExt: 9",
    sockstat: "sockets: used 65\nTCP: inuse 1 orphan 0 tw 5 alloc 28 mem 221",
  });

export const counters = under("proc", {
  vmstat: "nr_free_pages 9\npswpin 1\npswpout 2\npgmajfault 3\noom_kill 4",
  "sys/fs/file-nr": "900\t0\t1000",
});

export const mdstat = under("proc", {
  mdstat: `Personalities : [raid0] [raid1] [raid5]
md0 : active raid1 sdb1[1] sda1[0]
      4096 blocks super 1.2 [2/2] [UU]
      [=>...................]  check = 25.0% (1024/4096) finish=0.2min speed=1141K/sec

md1 : active raid5 sde[4] sdd[3](F) sdc2[2] sdb2[1] sdf[5](S)
      2000 blocks super 1.2 level 5, 512k chunk, algorithm 2 [3/2] [_UU]
      [=>...................]  recovery = 50.0% (500/1000) finish=17.0min speed=2597K/sec
      bitmap: 0/30 pages [0KB], 65536KB chunk

md2 : active raid0 sdg[1] sdh[0]
      8192 blocks super 1.2 512k chunks

md3 : active (auto-read-only) raid1 sdi[0] sdj[1]
      100 blocks super 1.2 [2/2] [UU]
      \tresync=PENDING

md127 : inactive sdk[1](S) sdl[0](S)
      7932 blocks super external:imsm

unused devices: <none>`,
});

export const sensors = {
  ...under("sys/class/hwmon/hwmon0", {
    name: "nct6779",
    temp1_input: 45_500,
    temp1_crit: 0,
    temp2_input: 127_000,
    temp2_crit: 100_000,
    temp3_input: 110_000,
    temp3_label: "AUXTIN0",
    fan1_input: 1200,
    fan1_min: 300,
    fan2_input: 0,
    fan2_min: 300,
  }),
  ...under("sys/class/hwmon/hwmon1", {
    name: "coretemp",
    temp1_input: 92_000,
    temp1_crit: 100_000,
    temp1_max: 84_000,
    temp1_label: "Package id 0",
    temp2_input: 90_000,
    temp2_label: "Core 0",
  }),
  ...under("sys/devices/platform/coretemp.0", { uevent: "" }),
};

/** The links that belong to `sensors`, by their place. */
export const sensorLinks = { "sys/class/hwmon/hwmon1/device": "../../../devices/platform/coretemp.0" };

export const thermalZone = under("sys/class/thermal/thermal_zone0", {
  type: "cpu-thermal",
  temp: 12_376,
  policy: "step_wise",
});

export const rapl = (microjoules = 990_000_000) => ({
  ...under("sys/class/powercap/intel-rapl:0", { name: "package-0", energy_uj: microjoules, max_energy_range_uj: 1e9 }),
  ...under("sys/class/powercap/intel-rapl:0:0", { name: "dram", energy_uj: 5, max_energy_range_uj: 1e9 }),
});

export const ecc = under("sys/devices/system/edac/mc/mc0", {
  ce_count: 12,
  ue_count: 1,
  ce_noinfo_count: 0,
  ue_noinfo_count: 0,
});

export const infiniband = (words = 1000) => ({
  ...under("sys/class/infiniband/mlx5_0", { board_id: "MT_1", fw_ver: "20.1", hca_type: "MT4123" }),
  ...under("sys/class/infiniband/mlx5_0/ports/1", {
    state: "4: ACTIVE",
    phys_state: "5: LinkUp",
    rate: "2.5 Gb/sec (1X SDR)",
    "counters/port_rcv_data": words,
    "counters/port_xmit_data": 7,
    "counters/symbol_error": words / 1000,
    "counters/link_downed": 2,
    "counters/port_rcv_errors": "N/A (no PMA)",
  }),
  ...under("sys/class/infiniband/mlx5_0/ports/2", {
    state: "1: DOWN",
    phys_state: "2: Polling",
    rate: "10 Gb/sec (4X SDR)",
    "counters/port_rcv_data": 0,
  }),
});
