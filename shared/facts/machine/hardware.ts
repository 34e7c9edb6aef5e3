import { combined, difference, factsOf, level, percent, perSecond, valueAt, type Formula } from "./derive.ts";
import { raplGrowth } from "./rapl.ts";

/** The counters of a port that tell of a bad cable or peer, and not of mere congestion. */
export const INFINIBAND_ERRORS = ["symbol_error", "port_rcv_errors", "link_error_recovery"];
/** The data counters count in these. */
export const INFINIBAND_WORD_BYTES = 4;
const PORT_ACTIVE = 4;
const MEBIBYTE = 2 ** 20;

function mapped(series: string, convert: (value: number) => number): Formula {
  return (placeOf) => {
    const place = placeOf(series);
    return (sample) => convert(valueAt(sample, place));
  };
}

/** The sum of those that the hardware has. */
const sumOfAny = (formulas: Formula[]): Formula =>
  formulas.reduce((sum, next) => combined(sum, next, (a, b) => (Number.isNaN(a) ? b : a + (b || 0))));

/** An input that is not wired reads as an end of its range, such as -128, 127 or 255, and a limit that is not set as 0. */
const degrees = (series: string, least: number): Formula =>
  mapped(series, (milli) => (milli > least * 1000 && milli < 127_000 ? milli / 1000 : NaN));
const temperature = sumOfAny([degrees("temp", -55), degrees("zone_temp", -55)]);
const headroom = combined(degrees("temp_crit", 40), temperature, (limit, now) => limit - now);

/** A minimum of 0 is that of a fan that may stand still. */
const tooSlow = combined(level("rpm"), level("rpm_min"), (rpm, least) =>
  rpm >= 0 && least > 0 ? Number(rpm < least) : NaN,
);
const fanFailing = combined(tooSlow, level("has_spun"), (slow, hasSpun) => (hasSpun ? slow : NaN));

const raplWatts: Formula = (placeOf) => {
  const [counter, range] = [placeOf("microjoules"), placeOf("wraps_at")];
  return (sample) => {
    const delta = counter < 0 ? NaN : sample.deltas[counter]!;
    return raplGrowth(delta, valueAt(sample, range), sample.elapsedMs) / sample.elapsedMs / 1000;
  };
};

const synced = combined(level("blocks_synced"), level("sync_size"), percent);
const portUp = mapped("state", (state) => (Number.isNaN(state) ? NaN : Number(state === PORT_ACTIVE)));
const portErrors = sumOfAny(INFINIBAND_ERRORS.map((series) => perSecond(series)));
const portData = (series: string): Formula => perSecond(series, INFINIBAND_WORD_BYTES);
const gpuMemory = combined(level("memory_used_mb"), level("memory_total_mb"), percent);
const gpuSlowed = sumOfAny([level("hardware_slowdown"), level("software_slowdown")]);

export const hardwareFacts = [
  ...factsOf("sensors", "sensor", [
    ["temperature.celsius", "celsius", "A sensor's temperature", temperature],
    [
      "temperature.headroomCelsius",
      "celsius",
      "How far it is below the chip's critical limit, if it states one",
      headroom,
    ],
  ]),
  ...factsOf("sensors", "fan", [
    ["fan.rpm", "rpm", "A fan's speed", level("rpm")],
    ["fan.failing", "boolean", "It has been seen to spin, and is now below the chip's minimum", fanFailing],
  ]),
  ...factsOf("rapl", "zone", [["rapl.watts", "watts", "What one package, its cores or its memory draw", raplWatts]]),
  ...factsOf("ecc", "controller", [
    ["ecc.correctedErrors", "", "Memory errors that were corrected, since boot", level("ce_count")],
    ["ecc.uncorrectedErrors", "", "Memory errors that could not be corrected, since boot", level("ue_count")],
  ]),
  ...factsOf("raid", "device", [
    ["raid.degraded", "boolean", "A running array lacks a disk", level("degraded")],
    ["raid.missingDisks", "", "Disks that it lacks", difference(level("required"), level("active"))],
    ["raid.failedDisks", "", "Disks that are marked faulty, even if a spare has taken over", level("failed")],
    ["raid.syncedPercent", "percent", "How far a rebuild or check has come; 100 without one", synced],
  ]),
  ...factsOf("smart", "device", [
    ["smart.failing", "boolean", "The disk itself expects to fail", level("failing")],
    ["smart.celsius", "celsius", "Its temperature when it was last asked", level("celsius")],
    ["smart.reallocatedSectors", "", "Bad sectors that it has replaced", level("reallocated_sectors")],
    ["smart.pendingSectors", "", "Sectors that it cannot read now", level("pending_sectors")],
    ["smart.mediaErrors", "", "Errors that it could not correct, over its life", level("media_errors")],
    ["smart.wearPercent", "percent", "Rated endurance that an NVMe or SAS SSD has used", level("wear_percent")],
    ["smart.asleep", "boolean", "It was asleep at the last try, and was left so", level("asleep")],
  ]),
  ...factsOf("infiniband", "port", [
    ["infiniband.up", "boolean", "The port is active", portUp],
    ["infiniband.rateBytesPerSecond", "bytes/s", "The speed of its link", level("rate", 1e9 / 8)],
    ["infiniband.receiveBytesPerSecond", "bytes/s", "Data received", portData("port_rcv_data")],
    ["infiniband.transmitBytesPerSecond", "bytes/s", "Data sent", portData("port_xmit_data")],
    ["infiniband.errorsPerSecond", "1/s", "Symbol errors, damaged packets and link recoveries", portErrors],
    ["infiniband.linkDowns", "", "Times that the link has failed", level("link_downed")],
  ]),
  ...factsOf("gpu", undefined, [["gpu.unreadable", "boolean", "nvidia-smi fails or hangs", level("unreadable")]]),
  ...factsOf("gpu", "gpu", [
    ["gpu.busyPercent", "percent", "Time in which the GPU ran a kernel; missing under MIG", level("busy_percent")],
    ["gpu.memoryUsedPercent", "percent", "Its memory in use", gpuMemory],
    ["gpu.memoryUsedBytes", "bytes", "Its memory in use", level("memory_used_mb", MEBIBYTE)],
    ["gpu.memoryTotalBytes", "bytes", "Its memory", level("memory_total_mb", MEBIBYTE)],
    ["gpu.celsius", "celsius", "Its temperature", level("celsius")],
    ["gpu.watts", "watts", "What its board draws", mapped("milliwatts", (milli) => milli / 1000)],
    ["gpu.fanPercent", "percent", "The speed that its fan is set to", level("fan_percent")],
    ["gpu.uncorrectedErrors", "", "Uncorrected ECC errors since the driver was loaded", level("uncorrected_errors")],
    ["gpu.slowedByHeat", "boolean", "It has lowered its clocks because it is hot", gpuSlowed],
    ["gpu.lost", "boolean", "It has fallen off the bus, or needs a reset", level("lost")],
  ]),
];
