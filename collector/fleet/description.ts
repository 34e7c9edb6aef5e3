import * as z from "zod";
import { parsedBy } from "../../shared/config/fields.ts";
import { excessIn } from "../../shared/config/json-size.ts";
import { labelsSchema } from "../../shared/config/labels.ts";
import { Refusal } from "../../shared/refusal.ts";
import { versionIn } from "../../shared/version.ts";
import { checkedDomainName, checkedNodeName, MOST_ADDRESSES, type Description } from "../../shared/wire/description.ts";

export const MOST_DESCRIPTION_BYTES = 1024 * 1024;

const LAST_DATE_MS = Date.UTC(10_000, 0);
/** The largest inventory and offer have half as many. A stranger can send this, and each faulty one costs time. */
const MOST_VALUES = 25_000;

const text = z.string().max(512);
const amount = z.number().nonnegative();
/** The gate waits this long for an action, which meanwhile holds its place in a budget. */
const waitMs = amount.transform((ms) => Math.min(ms, 86_400_000));

export const inventory = z.object({
  hostname: text,
  os: z.object({ platform: text, distribution: text, release: text, kernel: text, architecture: text }),
  cpu: z.object({ model: text, cores: amount, physicalCores: amount }),
  memoryBytes: amount,
  interfaces: z.array(z.object({ name: text, mac: text, addresses: z.array(z.object({ address: text, mask: text })) })),
});

export const descriptionSchema: z.ZodType<Description> = z.object({
  name: z.string().transform(parsedBy(checkedNodeName)),
  domain: z.string().transform(parsedBy(checkedDomainName)),
  labels: labelsSchema,
  addresses: z.array(z.union([z.ipv4(), z.ipv6()])).max(MOST_ADDRESSES),
  machineBoot: text,
  mayAggregate: z.boolean(),
  offer: z.object({
    services: z.array(z.object({ name: text, startTimeMs: waitMs, dependsOn: z.array(text) })),
    checks: z.array(z.object({ name: text, service: text })),
    commands: z.array(z.object({ name: text, timeoutMs: waitMs })),
    reboot: z.boolean(),
  }),
  // An odd inventory is no reason to stop monitoring a node.
  inventory: inventory.optional().catch(undefined),
  version: z.unknown().transform(versionIn).optional(),
  certificateExpires: z.int().min(0).max(LAST_DATE_MS).optional(),
});

/** Parses JSON that an agent sent. An agent is authenticated, but not trusted to be well. */
export function parseFromAgent<Value>(json: string, schema: z.ZodType<Value>): Value {
  if (json.length > MOST_DESCRIPTION_BYTES) throw new Refusal("its description is over the limit of 1 MiB");
  const excess = excessIn(json, MOST_VALUES);
  if (excess) throw new Refusal(`its description is refused: ${excess.cause}`);
  const result = schema.safeParse(JSON.parse(json));
  if (result.success) return result.data;
  throw new Refusal(
    `its description is faulty: ${z.prettifyError({ issues: result.error.issues.slice(0, 10) }).slice(0, 500)}`,
  );
}
