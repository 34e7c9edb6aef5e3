import * as z from "zod";
import { DEPLOYMENT_NAME, TEMPLATE_NAME } from "./notes.ts";

export const deploymentName = z.string().regex(DEPLOYMENT_NAME, "must be up to 63 letters, digits and _ . -");

export const templateName = z
  .string()
  .transform((name) => (name.endsWith("@") ? `${name}.service` : name))
  .pipe(z.string().regex(TEMPLATE_NAME, 'must be a template unit, such as "frontend@.service"'));

export const instanceNumber = z.int().min(1).max(65_535);

export const sizeShape = z.object({ cpu: z.number().min(0).max(100_000), memory: z.int().min(0) });
