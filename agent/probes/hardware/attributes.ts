import { open, type FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
import { MOST_SERIES_PER_PROBE, type Series } from "../../../shared/series.ts";
import { namesIn } from "../../power/files.ts";
import { NOTHING, type Reading } from "../probe.ts";
import { isKernelFolder } from "../proc-file.ts";
import { blank, type ProbeSetting, type Reader } from "../readings.ts";

/** A series whose value is the number at the start of one file of sysfs. */
export interface Attribute extends Series {
  /** Without one, the probe fills in the value itself. */
  path?: string;
  /** It is a limit, which is read once after each survey. */
  fixed?: boolean;
  /** A file that holds 1 while the value is not to be trusted. */
  faultPath?: string | undefined;
  /** It is not read while this is true. */
  isResting?: () => boolean;
}

/** Drivers are loaded, and devices plugged in, while the agent runs. */
const RUNS_BETWEEN_SURVEYS = 20;

/** The entries of a folder whose names match, with 2 before 10. */
export function numberedIn(folder: string, pattern: RegExp): string[] {
  const names = (namesIn(folder) ?? []).filter((name) => pattern.test(name));
  return names.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
}

/**
 * Reads hardware's attributes off the main thread, one at a time. Many are a command to a device, which takes
 * milliseconds when all is well and a minute when it is not. `finish` may correct the values.
 */
export function attributeTable(
  setting: ProbeSetting,
  survey: () => Attribute[],
  finish?: (reading: Reading, attributes: readonly Attribute[]) => void,
): Reader {
  const handles = new Map<string, FileHandle>();
  const buffer = Buffer.alloc(64);
  let attributes: Attribute[] = [];
  let reading = NOTHING;
  let runs = 0;
  let closed = false;

  function closeAll(): void {
    for (const handle of handles.values()) handle.close().catch(() => {});
    handles.clear();
  }

  async function valueOf(path: string | undefined, fixed?: boolean): Promise<number> {
    if (path === undefined) return NaN;
    let handle = handles.get(path);
    const wasOpen = handles.delete(path);
    try {
      handle ??= await open(path);
      const { bytesRead } = await handle.read(buffer, 0, buffer.length, 0);
      if (!fixed && !closed && (wasOpen || isKernelFolder(dirname(path)))) handles.set(path, handle);
      return parseFloat(buffer.toString("latin1", 0, bytesRead));
    } catch {
      // A sensor that is not wired, a port that is down, or a device that has gone.
      return NaN;
    } finally {
      if (!handles.has(path)) await handle?.close();
    }
  }

  function layOut(): void {
    const before = JSON.stringify(attributes);
    attributes = survey().slice(0, MOST_SERIES_PER_PROBE + 1);
    if (JSON.stringify(attributes) === before) return;
    closeAll();
    const series = attributes.map(({ name, labels }) => ({ name, labels }));
    reading = series.length > 0 ? blank(setting, series) : NOTHING;
  }

  return {
    async read() {
      const isSurvey = runs++ % RUNS_BETWEEN_SURVEYS === 0;
      if (isSurvey) layOut();
      for (const [index, attribute] of attributes.entries()) {
        if (attribute.fixed && !isSurvey && !Number.isNaN(reading.values[index])) continue;
        const { path, fixed, faultPath, isResting } = attribute;
        const isMissing = closed || isResting?.() || (await valueOf(faultPath)) === 1;
        reading.values[index] = isMissing ? NaN : await valueOf(path, fixed);
      }
      finish?.(reading, attributes);
      return reading;
    },
    close() {
      closed = true;
      closeAll();
    },
  };
}
