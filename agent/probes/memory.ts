import { existsSync } from "node:fs";
import { join } from "node:path";
import { MEMORY_SERIES, ZFS_SERIES } from "../../shared/facts/machine/memory.ts";
import { MOST_SERIES_PER_PROBE } from "../../shared/series.ts";
import type { Reading } from "./probe.ts";
import { lineKey, ProcFile, type LineKey } from "./proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "./readings.ts";

/** ZFS may be loaded after the agent starts. */
const RUNS_BETWEEN_LOOKS_FOR_ZFS = 30;

/** Series are named by their line, with `_kb` added where that is the unit. */
function otherSeries(meminfo: string): string[] {
  const names = [...meminfo.matchAll(/^([\w()]+):\s*\d+( kB)?/gm)].map(([, key, unit]) => (unit ? `${key}_kb` : key!));
  return [...new Set(names)].filter((name) => !MEMORY_SERIES.includes(name)).slice(0, MOST_SERIES_PER_PROBE / 2);
}

/** Memory and swap, with the cache of ZFS, which the kernel counts as used although it shrinks on demand. */
export function memoryProbe(setting: ProbeSetting): Reader {
  const meminfo = new ProcFile(join(setting.procfs, "meminfo"));
  const arcstats = new ProcFile(join(setting.procfs, "spl/kstat/zfs/arcstats"));
  const zfsKeys = [lineKey("size "), lineKey("c_min ")];
  let keys: LineKey[] = [];
  let reading: Reading | undefined;
  let hasZfs = false;
  let runs = 0;

  function layOut(): Reading {
    const names = [...MEMORY_SERIES, ...(setting.config.allSeries ? otherSeries(meminfo.text()) : [])];
    keys = names.map((name) => lineKey(`${name.replace(/_kb$/, "")}:`));
    return plainReading(setting, hasZfs ? [...names, ...ZFS_SERIES] : names);
  }

  function readZfs(values: Float64Array): void {
    values.fill(NaN, keys.length);
    try {
      arcstats.read();
    } catch {
      // The module was unloaded, or the file is closed to this account.
      runs = 0;
      return;
    }
    for (let index = 0; index < zfsKeys.length; index++) {
      if (!arcstats.seek(zfsKeys[index]!)) continue;
      arcstats.number(); // The value's type.
      values[keys.length + index] = arcstats.number();
    }
  }

  return {
    read() {
      meminfo.read();
      if (runs++ % RUNS_BETWEEN_LOOKS_FOR_ZFS === 0 && existsSync(arcstats.path) !== hasZfs) {
        hasZfs = !hasZfs;
        reading = undefined;
      }
      const { values } = (reading ??= layOut());
      for (let index = 0; index < keys.length; index++) {
        values[index] = meminfo.numberAfter(keys[index]!);
      }
      if (Number.isNaN(values[0])) {
        reading = undefined;
        throw new Error(`${meminfo.path} has no "MemTotal" line with a number`);
      }
      if (hasZfs) readZfs(values);
      return reading;
    },
    close() {
      meminfo.close();
      arcstats.close();
    },
  };
}
