import * as z from "zod";

export const MOST_LABELS = 64;
const LONGEST_KEY = 63;
const LONGEST_VALUE = 255;

export const labelKey = z
  .string()
  .regex(
    new RegExp(String.raw`^[\p{L}\p{N}_][\p{L}\p{N}_./-]{0,${LONGEST_KEY - 1}}$`, "u"),
    `a label's name has up to ${LONGEST_KEY} letters, digits and _ . / -`,
  );
export const labelValue = z.string().trim().max(LONGEST_VALUE);

export const labelsSchema = z
  .record(labelKey, labelValue)
  .refine((labels) => Object.keys(labels).length <= MOST_LABELS, `cannot hold more than ${MOST_LABELS} labels`);
