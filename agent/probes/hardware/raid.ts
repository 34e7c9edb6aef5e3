import { join } from "node:path";
import { NOTHING } from "../probe.ts";
import { ProcFile } from "../proc-file.ts";
import { failureOf, InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";

const COUNTS = ["required", "active", "failed", "spare", "blocks", "blocks_synced", "sync_size", "degraded"] as const;
const STATES = ["is_active", "is_inactive", "is_recovering", "is_resync", "is_check"] as const;
const STATE_DURING: Record<string, (typeof STATES)[number]> = {
  recovery: "is_recovering",
  resync: "is_resync",
  check: "is_check",
};

/** Reads one array's paragraph of /proc/mdstat. */
function parseArray(text: string): Record<(typeof COUNTS)[number], number> & { state: string } {
  const [head = ""] = text.split("\n", 1);
  const count = (pattern: RegExp): number => head.match(pattern)?.length ?? 0;
  const [members, failed, spare] = [count(/\[\d+\]/g), count(/\(F\)/g), count(/\(S\)/g)];
  const blocks = Number(/\s(\d{1,20}) blocks/.exec(text)?.[1]);
  const isRunning = !/^\S+ : inactive/.test(head);
  // Levels without redundancy state no numbers, and neither does an array that is not assembled.
  const stated = /\[(\d{1,9})\/(\d{1,9})\] \[/.exec(text);
  const required = stated ? Number(stated[1]) : isRunning ? members : 0;
  const active = stated ? Number(stated[2]) : isRunning ? members - failed : 0;
  // Progress is counted in the blocks of one member, which only a mirror has as many of as the array.
  const [, work = "", done = 0, size = blocks] =
    /\b(recovery|resync|check|reshape) *=(?:.*\((\d{1,20})\/(\d{1,20})\))?/.exec(text) ?? [];
  const state = STATE_DURING[work] ?? (isRunning ? "is_active" : "is_inactive");
  const isBroken = /^\S+ : broken/.test(head);
  const degraded = isRunning ? Number(isBroken || active < required) : NaN;
  const progress = { blocks_synced: work ? Number(done) : blocks, sync_size: Number(size) };
  return { required, active, failed, spare, blocks, ...progress, degraded, state };
}

/** Linux's software RAID. */
export function probe(setting: ProbeSetting): Reader {
  const file = new ProcFile(join(setting.procfs, "mdstat"), Infinity);
  const instances = new InstanceReading(setting, [...COUNTS, ...STATES]);
  return {
    read() {
      file.read();
      const arrays = [...file.text().matchAll(/^(md\S*) : .*(?:\n[ \t]+\S.*)*/gm)]
        .map(([text, device = ""]) => ({ device, ...parseArray(text) }))
        .sort((a, b) => (a.device < b.device ? -1 : 1));
      if (arrays.length === 0) return NOTHING;
      const reading = instances.fill(
        arrays.map((array) => [
          { device: array.device },
          [...COUNTS.map((name) => array[name]), ...STATES.map((state) => Number(state === array.state))],
        ]),
      );
      const degraded = arrays.filter((array) => array.degraded).map(({ device }) => device);
      reading.failure = failureOf(degraded, "a disk is missing from") ?? reading.failure;
      return reading;
    },
    close: () => file.close(),
  };
}
