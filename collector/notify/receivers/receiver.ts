import * as z from "zod";
import { duration } from "../../../shared/config/fields.ts";
import type { Wishes } from "../ledger.ts";
import type { Notice } from "../notice.ts";

export interface Receiver extends Wishes {
  type: string;
  /** How often it must hear the open alerts again, if it forgets them otherwise. */
  refreshMs?: number;
  /** One try. Throws a `DeliveryFailure`, or gives a sentence if the notice reached only some of its readers. */
  send(notice: Notice, viewUrl: string | undefined, signal: AbortSignal): Promise<string | void>;
}

/** A kind of receiver is the schema that turns its settings into one. `folder` is the config file's. */
export type ReceiverSchema = z.ZodPipe<z.ZodObject, z.ZodType<Receiver>>;

export const period = duration.refine((ms) => ms > 0, "must be longer than 0");

/** The settings of every receiver that people read. */
export const wishFields = {
  recoveries: z.boolean().default(true).describe("Whether it is told when an alert resolves"),
  remindEvery: z
    .union([z.literal(false), period], { error: 'must be a duration such as "4h", or false' })
    .prefault("4h")
    .describe("How often it is reminded of a firing alert that nobody has acknowledged"),
};

export function wishesOf(settings: { recoveries: boolean; remindEvery: number | false }): Wishes {
  return { recoveries: settings.recoveries, remindMs: settings.remindEvery || Infinity, keepsState: false };
}
