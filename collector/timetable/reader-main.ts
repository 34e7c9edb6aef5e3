// The thread on which the collector reads timetables.
import { createHash } from "node:crypto";
import { serialize } from "node:v8";
import { parentPort } from "node:worker_threads";
import { messageOf } from "../../shared/refusal.ts";
import type { Entry } from "./entry.ts";
import type { ReaderAnswer, ReaderTask } from "./read-apart.ts";
import { readEntries } from "./read-entries.ts";
import { plain } from "./words.ts";
import { instantOf, remembered, type Zone } from "./zone.ts";

/** So many are unpacked in one turn of the collector. */
const BATCH = 1000;
const MOST_ROOMS = 500;

/** Leaves out what its keeper may change without making it another class: seats, and cancelled dates. */
function identifier(): (entry: Entry) => string {
  const plainly = remembered(plain);
  const seen = new Map<string, number>();
  return ({ title, room = "", zone, start, wallLength, exactLength, repeats }) => {
    const when = repeats ? [repeats.rule, repeats.shift] : instantOf(start, zone);
    const text = JSON.stringify([plainly(title), plainly(room), when, wallLength + exactLength]);
    const twins = seen.get(text) ?? 0;
    seen.set(text, twins + 1);
    return createHash("sha256").update(`${text}${twins}`).digest("hex").slice(0, 14);
  };
}

function answer({ reading, bytes }: ReaderTask): ReaderAnswer {
  try {
    const { entries, rooms } = readEntries(reading, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    const idOf = identifier();
    const zones: Zone["recipe"][] = [];
    const placeOf = remembered((zone: Zone) => zones.push(zone.recipe) - 1);
    const batches = [];
    for (let from = 0; from < entries.length; from += BATCH) {
      const batch = entries.slice(from, from + BATCH);
      batches.push(serialize(batch.map((entry) => ({ ...entry, id: idOf(entry), zone: placeOf(entry.zone) }))));
    }
    return { batches, zones, rooms: [...rooms].slice(0, MOST_ROOMS) };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

parentPort!.on("message", (task: ReaderTask) => {
  const result = answer(task);
  parentPort!.postMessage(result, "batches" in result ? result.batches.map(({ buffer }) => buffer as ArrayBuffer) : []);
});
