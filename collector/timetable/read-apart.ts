import { once } from "node:events";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { deserialize } from "node:v8";
import { Worker } from "node:worker_threads";
import { installPath } from "../../shared/install.ts";
import { Refusal } from "../../shared/refusal.ts";
import { Slots } from "../slots.ts";
import type { Entry } from "./entry.ts";
import { observedZone } from "./ical-zones.ts";
import type { Reading } from "./parts.ts";
import { fixedZone, namedZone, type Zone } from "./zone.ts";

/** Long enough for the next pool's file, or the import after its preview. Then its memory is given back. */
const KEPT_IDLE_MS = 10_000;

export interface ReaderTask {
  reading: Reading;
  bytes: Uint8Array;
}

export type ReaderAnswer = { fault: string } | { batches: Uint8Array[]; zones: Zone["recipe"][]; rooms: string[] };

let reader: Worker | undefined;
let idling: NodeJS.Timeout | undefined;
const turns = new Slots(1);

function endReader(): void {
  void reader?.terminate();
  reader = undefined;
}

async function ask(task: ReaderTask): Promise<ReaderAnswer> {
  clearTimeout(idling);
  const worker = (reader ??= new Worker(installPath("dist/timetable-reader.js")));
  try {
    worker.ref();
    worker.postMessage(task);
    const [answer] = (await once(worker, "message")) as [ReaderAnswer];
    worker.unref();
    idling = setTimeout(endReader, KEPT_IDLE_MS).unref();
    return answer;
  } catch (error) {
    endReader();
    throw error;
  }
}

const zoneFrom = (recipe: Zone["recipe"]): Zone =>
  typeof recipe === "string"
    ? namedZone(recipe)
    : typeof recipe === "number"
      ? fixedZone(recipe)
      : observedZone(recipe);

/** Reads a timetable on another thread, since a large one takes seconds in which heartbeats would go unheard. */
export async function readApart(reading: Reading, bytes: Buffer): Promise<{ entries: Entry[]; rooms: string[] }> {
  const answer = await turns.run(() => ask({ reading, bytes }));
  if ("fault" in answer) throw new Refusal(answer.fault);
  const zones = answer.zones.map(zoneFrom);
  const entries: Entry[] = [];
  for (const batch of answer.batches) {
    for (const packed of deserialize(batch) as (Omit<Entry, "zone"> & { zone: number })[]) {
      entries.push({ ...packed, zone: zones[packed.zone]! });
    }
    await yieldToOthers();
  }
  return { entries, rooms: answer.rooms };
}
