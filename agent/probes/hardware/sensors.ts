import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { textOf } from "../../power/files.ts";
import { isChosen, NONE } from "../../../shared/probes/name-choice.ts";
import type { Reading } from "../probe.ts";
import type { ProbeSetting, Reader } from "../readings.ts";
import { attributeTable, numberedIn, type Attribute } from "./attributes.ts";

/**
 * Single cores, whose package reports the hottest of them and each of which must be woken to be read; spare inputs of
 * boards, which are seldom wired; and disks, which reading can keep from sleeping.
 */
const MINOR_SENSORS = /^platform_coretemp_\d+\/Core \d+$|\/AUXTIN\d*$/;
const MINOR_DRIVERS = /^drivetemp$/;

/** The series of each kind of sensor, and the ends of their files' names. The first is the reading. */
const FILES = {
  temp: { temp: "input", temp_crit: "crit", temp_max: "max" },
  fan: { rpm: "input", rpm_min: "min" },
};

const clean = (name: string): string =>
  name
    .toLowerCase()
    .replaceAll(/[^a-z\d:_]/g, "_")
    .replaceAll(/^_+|_+$/g, "");

/** As node_exporter has it: by its device, since the numbers of `hwmonN` change from boot to boot. */
function chipName(folder: string, driver: string): string {
  if (!existsSync(join(folder, "device"))) return clean(driver) || basename(folder);
  const device = realpathSync(join(folder, "device"));
  return `${clean(basename(dirname(device)))}_${clean(basename(device))}`;
}

function chipAttributes(folder: string, taken: Set<string>, { config }: ProbeSetting): Attribute[] {
  const driver = textOf(join(folder, "name")) ?? "";
  const own = chipName(folder, driver);
  const chip = taken.has(own) ? `${own}_${clean(driver) || basename(folder)}` : own;
  taken.add(chip);
  // Reading would wake a graphics card that is switched off to save power.
  const status = join(folder, "device/power/runtime_status");
  const sleeps = textOf(join(folder, "device/power/control")) === "auto" && textOf(status) !== "unsupported";
  const isResting = sleeps ? () => textOf(status) === "suspended" : undefined;
  // Older drivers keep their files with the device.
  return [folder, join(folder, "device")].flatMap((place) =>
    numberedIn(place, /^(temp|fan)\d+_input$/).flatMap((input) => {
      const id = input.replace("_input", "");
      const labelled = `${chip}/${textOf(join(place, `${id}_label`)) || id}`;
      const name = taken.has(labelled) ? `${labelled} (${id})` : labelled;
      const minor = MINOR_DRIVERS.test(driver) ? /^/ : config.allSeries ? NONE : MINOR_SENSORS;
      if (taken.has(`${chip} ${id}`) || !isChosen(config.sensors, minor, name)) return [];
      taken.add(name).add(`${chip} ${id}`);
      const isFan = id.startsWith("fan");
      const labels = { [isFan ? "fan" : "sensor"]: name, id };
      const found = Object.entries(isFan ? FILES.fan : FILES.temp)
        .map(([series, end]) => ({ name: series, labels, path: join(place, `${id}_${end}`), fixed: end !== "input" }))
        .filter((each) => existsSync(each.path) && (config.allSeries || each.name !== "temp_max"));
      const spun = isFan ? [{ name: "has_spun", labels }] : [];
      // A fan's fault is left alone, since drivers also set it for one that has stopped.
      const faultPath = [join(place, `${id}_fault`)].find(existsSync);
      return [...found, ...spun].map((each) => ({ ...each, isResting, ...(each.name === "temp" && { faultPath }) }));
    }),
  );
}

function zoneAttributes({ sysfs, config }: ProbeSetting): Attribute[] {
  const thermal = join(sysfs, "class/thermal");
  return numberedIn(thermal, /^thermal_zone\d+$/).flatMap((zone) => {
    const sensor = `${zone}/${textOf(join(thermal, zone, "type")) ?? ""}`;
    const path = join(thermal, zone, "temp");
    return isChosen(config.sensors, NONE, sensor) ? { name: "zone_temp", labels: { sensor }, path } : [];
  });
}

/** Temperatures and fans. */
export function probe(setting: ProbeSetting): Reader {
  const hwmon = join(setting.sysfs, "class/hwmon");
  const spun = new Set<string>();

  function survey(): Attribute[] {
    const taken = new Set<string>();
    const chips = numberedIn(hwmon, /^hwmon\d+$/).flatMap((chip) => chipAttributes(join(hwmon, chip), taken, setting));
    // Where there are chips, the kernel's thermal zones repeat them.
    const needsZones = setting.config.allSeries || !chips.some(({ name }) => name === "temp");
    return needsZones ? [...chips, ...zoneAttributes(setting)] : chips;
  }

  /** A header with no fan on it reads 0, just as a fan that has stopped does. */
  function noteSpinning({ values }: Reading, attributes: readonly Attribute[]): void {
    attributes.forEach(({ name, labels }, index) => {
      if (name === "rpm" && values[index]! > 0) spun.add(labels!.fan!);
      else if (name === "has_spun") values[index] = Number(spun.has(labels!.fan!));
    });
  }

  return attributeTable(setting, survey, noteSpinning);
}
