import * as z from "zod";

const MOST_LABELS = 64;

export const labelKey = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_./-]{0,62}$/u, "a label's name has up to 63 letters, digits and _ . / -");
export const labelValue = z.string().trim().max(255);

export const labelsSchema = z
  .record(labelKey, labelValue)
  .refine((labels) => Object.keys(labels).length <= MOST_LABELS, `cannot hold more than ${MOST_LABELS} labels`);
