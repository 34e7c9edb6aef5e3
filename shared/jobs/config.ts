import * as z from "zod";
import type { JobsAllowance } from "./notes.ts";

export const workerName = z.string().regex(/^[a-z\d][\w.-]{0,62}$/i, "must be up to 63 letters, digits and _ . -");

/** The `jobs` key of an agent's config. */
export const jobsAllowance: z.ZodType<JobsAllowance> = z
  .strictObject({
    workers: z.array(workerName).max(100).describe("The worker types that may run here"),
    user: z
      .string()
      .regex(/^[a-z_][\w.@-]*$/i, "must be the name of an account")
      .refine(
        (name) => name !== "root" && name !== "wakeherd-agent" && name !== "wakeherd-collector",
        "can read Wakeherd's keys; name an account of its own",
      )
      .default("wakeherd-job")
      .describe("The account of their start, run and stop commands"),
    writable: z
      .array(z.string().regex(/^(\/[\w.@+-]+)+\/?$/, "must be a folder's full path, of letters, digits and _ . @ + -"))
      .max(100)
      .default([])
      .describe("Shared folders that jobs of a type without run may write to"),
  })
  .describe("Lets the collector run jobs and desktops on this node");
