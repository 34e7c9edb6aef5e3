import { deflateRawSync, inflateRawSync } from "node:zlib";
import { codeOf } from "../refusal.ts";
import { withFieldLimit } from "./field-limit.ts";
import { Parcels, type Batch, type Parcel } from "./generated/wire.js";
import { MOST_BATCH_BYTES } from "./protocol.ts";

/** About three packets. Inflating even a small batch costs the collector as much as taking in ten frames. */
const LEAST_SAVING_BYTES = 4096;

export function batchOf(epoch: number, parcels: Parcel.$Properties[]): Batch.$Properties {
  const plain = Parcels.encode({ parcels }).finish();
  const deflated = plain.length > LEAST_SAVING_BYTES ? deflateRawSync(plain, { level: 1 }) : plain;
  return plain.length - deflated.length >= LEAST_SAVING_BYTES ? { epoch, deflated } : { epoch, plain };
}

export function parcelsIn({ plain, deflated }: Batch): Parcel[] {
  return Parcels.decode(withFieldLimit(deflated.length > 0 ? inflate(deflated) : plain)).parcels as Parcel[];
}

function inflate(deflated: Uint8Array): Buffer {
  // Most batches are far smaller than the 16 KiB that zlib would allocate for each.
  const chunkSize = Math.min(4 * deflated.length + 64, 65_536);
  try {
    return inflateRawSync(deflated, { chunkSize, maxOutputLength: MOST_BATCH_BYTES });
  } catch (error) {
    if (codeOf(error) !== "ERR_BUFFER_TOO_LARGE") throw error;
    throw new RangeError(`a batch is over the limit of ${MOST_BATCH_BYTES / 2 ** 20} MiB once inflated`);
  }
}
