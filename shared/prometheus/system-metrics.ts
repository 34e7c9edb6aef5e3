import { fromHundredths, fromKb, fromThousandths, type Convert, type Metric } from "./metric.ts";

const fromMicroseconds: Convert = (raw) => raw / 1000 / 1000;

/** By probe and series. */
export const systemMetrics: Record<string, Metric> = {
  "pressure cpu_some": [
    "node_pressure_cpu_waiting_seconds_total",
    "Time that some task waited for a core.",
    fromMicroseconds,
  ],
  "pressure memory_some": [
    "node_pressure_memory_waiting_seconds_total",
    "Time that some task waited for memory.",
    fromMicroseconds,
  ],
  "pressure memory_full": [
    "node_pressure_memory_stalled_seconds_total",
    "Time that all work waited for memory.",
    fromMicroseconds,
  ],
  "pressure io_some": [
    "node_pressure_io_waiting_seconds_total",
    "Time that some task waited for I/O.",
    fromMicroseconds,
  ],
  "pressure io_full": [
    "node_pressure_io_stalled_seconds_total",
    "Time that all work waited for I/O.",
    fromMicroseconds,
  ],
  "pressure irq_full": [
    "node_pressure_irq_stalled_seconds_total",
    "Time that interrupts took from work.",
    fromMicroseconds,
  ],
  "vmstat oom_kill": ["node_vmstat_oom_kill", "Processes killed for lack of memory."],
  "vmstat pgmajfault": ["node_vmstat_pgmajfault", "Pages that a program waited for from disk."],
  "vmstat pswpin": ["node_vmstat_pswpin", "Pages read from swap."],
  "vmstat pswpout": ["node_vmstat_pswpout", "Pages written to swap."],
  "files allocated": ["node_filefd_allocated", "Open files."],
  "files maximum": ["node_filefd_maximum", "The kernel's limit of open files."],
  "tcp CurrEstab": ["node_netstat_Tcp_CurrEstab", "Connections that are established or in close_wait."],
  "tcp ActiveOpens": ["node_netstat_Tcp_ActiveOpens", "Connections begun from here."],
  "tcp PassiveOpens": ["node_netstat_Tcp_PassiveOpens", "Connections begun from elsewhere."],
  "tcp OutSegs": ["node_netstat_Tcp_OutSegs", "Segments sent for the first time."],
  "tcp RetransSegs": ["node_netstat_Tcp_RetransSegs", "Segments sent again."],
  "tcp ListenDrops": ["node_netstat_TcpExt_ListenDrops", "New connections dropped."],
  "tcp tw": ["node_sockstat_TCP_tw", "Closed connections that the kernel still remembers."],
  "sockets connections": ["node_tcp_connection_states", "TCP sockets in each state."],
  "processes all": ["node_processes_pids", "Processes."],
  "processes threads": ["node_processes_threads", "Threads of all processes."],
  "processes zombies": ["node_processes_state", "Processes in a state.", undefined, { state: "Z" }],
  "processes ticks": [
    "wakeherd_process_cpu_seconds_total",
    "CPU time of a top consumer since it became one.",
    fromHundredths,
  ],
  "processes memory_kb": ["wakeherd_process_resident_bytes", "Resident memory of a top consumer.", fromKb],
  "processes count": ["wakeherd_process_instances", "Processes with the name of a top consumer."],
  "groups ticks": ["wakeherd_group_cpu_seconds_total", "CPU time of a named group of processes.", fromHundredths],
  "groups memory_kb": ["wakeherd_group_resident_bytes", "Resident memory of a named group of processes.", fromKb],
  "groups count": ["wakeherd_group_processes", "Processes in a named group."],
  "units failed_units": ["node_systemd_units", "systemd units in a state.", undefined, { state: "failed" }],
  "units failed": ["wakeherd_unit_failed", "1 while a systemd unit is failed."],
  "ownContainer host_figures": [
    "wakeherd_host_figures",
    "1 if the CPU, memory and load are those of a container's host.",
  ],
  "power users": ["wakeherd_users_logged_in", "Accounts that are logged in."],
  "power inhibitors": ["wakeherd_power_inhibitors", "systemd inhibitors that block shutdown, sleep or idling."],
  "power millijoules": [
    "wakeherd_energy_joules_total",
    "Energy of the processors and memory, by RAPL.",
    fromThousandths,
  ],
  "agent clock_skew_ms": [
    "wakeherd_clock_skew_seconds",
    "How far the clock is ahead of the collector's.",
    fromThousandths,
  ],
  "agent spool_bytes": ["wakeherd_agent_spool_bytes", "Readings that the collector has not stored yet."],
  "agent dropped_frames": ["wakeherd_agent_dropped_frames_total", "Frames that a full spool has dropped."],
  "agent series": ["wakeherd_agent_series", "Series that the node sends."],
  "agent dropped_series": ["wakeherd_agent_dropped_series", "Series that are left out by a limit."],
};

/** A series of a cgroup. `owner` is `unit`, `container` or `own_container`. */
export function cgroupMetric(owner: string, series: string): Metric | undefined {
  const start = `wakeherd_${owner}`;
  if (series === "cpu_ms") return [`${start}_cpu_seconds_total`, "Its CPU time.", fromThousandths];
  if (series === "memory_kb") return [`${start}_memory_bytes`, "Its memory, without idle file cache.", fromKb];
  return series === "memory_limit_kb" ? [`${start}_memory_limit_bytes`, "Its limit of memory.", fromKb] : undefined;
}
