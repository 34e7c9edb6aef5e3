import { INFINIBAND_WORD_BYTES } from "../facts/machine/hardware.ts";
import type { Labels } from "../node.ts";
import { fromHundredths, fromThousandths, type Convert, type Metric } from "./metric.ts";

const fromWords: Convert = (raw) => raw * INFINIBAND_WORD_BYTES;
const fromMb: Convert = (raw) => raw * 2 ** 20;
const disks = (state: string): Metric => ["node_md_disks", "An array's disks in each state.", undefined, { state }];
const array = (state: string): Metric => ["node_md_state", "1 for an array's state.", undefined, { state }];
const slowed = (by: string): Metric => [
  "wakeherd_gpu_thermal_slowdown",
  "1 while heat lowers its clocks.",
  undefined,
  { by },
];

/** By probe and series. */
export const hardwareMetrics: Record<string, Metric> = {
  "sensors temp": ["node_hwmon_temp_celsius", "A sensor's temperature.", fromThousandths],
  "sensors temp_crit": ["node_hwmon_temp_crit_celsius", "A sensor's critical limit.", fromThousandths],
  "sensors temp_max": ["node_hwmon_temp_max_celsius", "A sensor's upper limit.", fromThousandths],
  "sensors zone_temp": ["node_thermal_zone_temp", "A thermal zone's temperature in Celsius.", (raw) => raw / 1000],
  "sensors rpm": ["node_hwmon_fan_rpm", "A fan's speed."],
  "sensors rpm_min": ["node_hwmon_fan_min_rpm", "A fan's least speed."],
  "ecc ce_count": ["node_edac_correctable_errors_total", "Memory errors that were corrected."],
  "ecc ue_count": ["node_edac_uncorrectable_errors_total", "Memory errors that could not be corrected."],
  "raid required": ["node_md_disks_required", "Disks of a whole array."],
  "raid active": disks("active"),
  "raid failed": disks("failed"),
  "raid spare": disks("spare"),
  "raid blocks": ["node_md_blocks", "An array's size in KiB."],
  "raid blocks_synced": ["node_md_blocks_synced", "How far a rebuild or check has come, in KiB."],
  "raid is_active": array("active"),
  "raid is_inactive": array("inactive"),
  "raid is_recovering": array("recovering"),
  "raid is_resync": array("resync"),
  "raid is_check": array("check"),
  "infiniband state": ["node_infiniband_state_id", "A port's state; 4 is active."],
  "infiniband phys_state": ["node_infiniband_physical_state_id", "A link's state; 5 is up."],
  "infiniband rate": ["node_infiniband_rate_bytes_per_second", "A link's speed.", (gigabits) => gigabits * 125e6],
  "infiniband port_rcv_data": ["node_infiniband_port_data_received_bytes_total", "Data received.", fromWords],
  "infiniband port_xmit_data": ["node_infiniband_port_data_transmitted_bytes_total", "Data sent.", fromWords],
  "infiniband port_rcv_packets": ["node_infiniband_port_packets_received_total", "Packets received."],
  "infiniband port_xmit_packets": ["node_infiniband_port_packets_transmitted_total", "Packets sent."],
  "infiniband port_rcv_errors": ["node_infiniband_port_errors_received_total", "Damaged packets received."],
  "infiniband port_xmit_discards": ["node_infiniband_port_discards_transmitted_total", "Outgoing packets dropped."],
  "infiniband port_xmit_wait": ["node_infiniband_port_transmit_wait_total", "Ticks spent waiting to send."],
  "infiniband symbol_error": ["node_infiniband_symbol_error_total", "Errors on single lanes."],
  "infiniband link_downed": ["node_infiniband_link_downed_total", "Times that the link failed."],
  "infiniband link_error_recovery": ["node_infiniband_link_error_recovery_total", "Times that the link recovered."],
  "smart failing": ["wakeherd_smart_failing", "1 if the disk expects to fail."],
  "smart celsius": ["wakeherd_smart_temperature_celsius", "A disk's temperature."],
  "smart reallocated_sectors": ["wakeherd_smart_reallocated_sectors", "Bad sectors that it has replaced."],
  "smart pending_sectors": ["wakeherd_smart_pending_sectors", "Sectors that it cannot read now."],
  "smart media_errors": ["wakeherd_smart_media_errors_total", "Errors that it could not correct."],
  "smart wear_percent": ["wakeherd_smart_wear_ratio", "Rated endurance that it has used.", fromHundredths],
  "smart asleep": ["wakeherd_smart_asleep", "1 if it was asleep at the last try."],
  "gpu busy_percent": ["wakeherd_gpu_busy_ratio", "Share of the time in which it ran a kernel.", fromHundredths],
  "gpu memory_used_mb": ["wakeherd_gpu_memory_used_bytes", "Its memory in use.", fromMb],
  "gpu memory_total_mb": ["wakeherd_gpu_memory_size_bytes", "Its memory.", fromMb],
  "gpu celsius": ["wakeherd_gpu_temperature_celsius", "Its temperature."],
  "gpu milliwatts": ["wakeherd_gpu_power_watts", "What its board draws.", (raw) => raw / 1000],
  "gpu fan_percent": ["wakeherd_gpu_fan_ratio", "The speed that its fan is set to.", fromHundredths],
  "gpu uncorrected_errors": ["wakeherd_gpu_uncorrected_errors_total", "Uncorrected ECC errors."],
  "gpu hardware_slowdown": slowed("hardware"),
  "gpu software_slowdown": slowed("software"),
  "gpu unreadable": ["wakeherd_gpu_unreadable", "1 if nvidia-smi fails or hangs."],
  "gpu lost": ["wakeherd_gpu_lost", "1 if it has fallen off the bus or needs a reset."],
};

/** node_exporter has a zone's kind in the metric's name. */
export function raplMetric(zone = ""): Metric {
  const kind = zone.replace(/-\d+$/, "").replaceAll(/\W/g, "_");
  return [`node_rapl_${kind}_joules_total`, "Energy that a RAPL zone has used.", (micro) => micro / 1e6];
}

function halves(text = ""): [string, string] {
  const [first = "", ...rest] = text.split("/");
  return [first, rest.join("/")];
}

/** A fact tells its instances apart by one label, where node_exporter has two. */
export function hardwareLabels(probe: string, labels: Labels): Labels | undefined {
  if (probe === "rapl") return { index: /\d+$/.exec(labels.zone ?? "")?.[0] ?? "", path: labels.path ?? "" };
  const [first, second] = halves(labels.port ?? labels.sensor ?? labels.fan);
  if (probe === "infiniband") return { device: first, port: second };
  if (probe !== "sensors") return undefined;
  return labels.id ? { chip: first, sensor: labels.id } : { zone: first.replace("thermal_zone", ""), type: second };
}
