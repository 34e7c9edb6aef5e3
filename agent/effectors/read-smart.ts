import { gentleOptions, isSuspended } from "../probes/hardware/disks.ts";
import type { Launcher } from "./launcher.ts";
import { outcome, type Outcome } from "./outcome.ts";
import { runCommand } from "./programs.ts";

/** Asks for disks' health. It changes nothing, so no config has to allow it. */
export interface SmartQuestion {
  readSmart: string[];
}

export const MOST_DISKS_A_QUESTION = 48;

export const SMART_SERIES = [
  "failing",
  "celsius",
  "reallocated_sectors",
  "pending_sectors",
  "media_errors",
  "wear_percent",
  "asleep",
] as const;

type Figures = Partial<Record<(typeof SMART_SERIES)[number], number>>;

/** By disk. One that has no SMART, or does not answer, is left out. */
export type SmartAnswer = Record<string, Figures>;

/** The parts of smartctl's JSON that are used. */
interface Report {
  smartctl?: { exit_status?: number };
  smart_status?: { passed?: boolean };
  temperature?: { current?: number };
  ata_smart_attributes?: { table?: { id: number; name: string; raw?: { string?: string } }[] };
  nvme_smart_health_information_log?: { media_errors?: number; percentage_used?: number };
  scsi_grown_defect_list?: number;
  scsi_percentage_used_endurance_indicator?: number;
}

const ASLEEP_STATUS = 3;
const TIMEOUT_MS = 30_000;
const MOST_REPORT_BYTES = 256 * 1024;

function figuresOf(report: Report): Figures | undefined {
  if (report.smartctl?.exit_status === ASLEEP_STATUS) return { asleep: 1 };
  const passed = report.smart_status?.passed;
  if (passed === undefined) return undefined;
  const nvme = report.nvme_smart_health_information_log;
  // Makers use the same numbers for other things, and pack several counts into a raw value. smartctl knows which.
  const attribute = (id: number, name: RegExp): number | undefined => {
    const text = report.ata_smart_attributes?.table?.find((each) => each.id === id && name.test(each.name))?.raw
      ?.string;
    return text === undefined ? undefined : parseInt(text);
  };
  return {
    failing: Number(!passed),
    // SCSI disks without a sensor say 0.
    celsius: report.temperature?.current || undefined,
    reallocated_sectors: attribute(5, /^(Realloc|Retired)/) ?? report.scsi_grown_defect_list,
    pending_sectors: attribute(197, /Pending_Sector/),
    media_errors: nvme?.media_errors ?? attribute(187, /Uncorr/),
    wear_percent: nvme?.percentage_used ?? report.scsi_percentage_used_endurance_indicator,
    asleep: 0,
  };
}

function parseReport(text: string): Report {
  try {
    return JSON.parse(/^\{.*\}$/ms.exec(text)?.[0] ?? "{}") as Report;
  } catch {
    // It was killed at its timeout.
    return {};
  }
}

/** The answer is JSON in the outcome's output. Only numbers leave here, and no serial number. */
export async function readSmart(
  { readSmart: disks }: SmartQuestion,
  launcher: Launcher,
  sysfs: string,
  abort?: AbortSignal,
): Promise<Outcome> {
  const answer: SmartAnswer = {};
  for (const disk of disks) {
    const options = gentleOptions(sysfs, disk);
    if (!options || abort?.aborted) continue;
    if (isSuspended(sysfs, disk)) {
      answer[disk] = { asleep: 1 };
      continue;
    }
    const argv = ["smartctl", "--json=c", "--health", "--attributes", ...options, `/dev/${disk}`];
    const command = { argv, folder: "/", timeoutMs: TIMEOUT_MS };
    // Its exit status is a mask of what is wrong with the disk, so a failure may still hold a report.
    const { output } = await runCommand("smartctl", command, launcher, abort, MOST_REPORT_BYTES);
    const figures = figuresOf(parseReport(output));
    if (figures) answer[disk] = figures;
  }
  return outcome("done", "", JSON.stringify(answer));
}
