// The entry of dist/effector.js. systemd starts it as root for each connection to its socket, which is its standard
// input and output: one order comes in, one outcome goes out.
import * as z from "zod";
import { describeAction } from "../../shared/action.ts";
import { deploymentName, instanceNumber, sizeShape, templateName } from "../../shared/deployments/fields.ts";
import { MOST_REPLICAS_A_NODE } from "../../shared/deployments/notes.ts";
import { UNIT_CONFIG } from "../../shared/install.ts";
import { standardLog } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";
import { DISK_NAME } from "../probes/hardware/disks.ts";
import { entryOf } from "../services/entries.ts";
import { act } from "./act.ts";
import { actForDeployment, type DeploymentOrder } from "./deployments.ts";
import { inOwnUnit } from "./launcher.ts";
import { outcome, type Order, type Outcome } from "./outcome.ts";
import { DEVICE_NAME, readCard, type CardQuestion } from "./read-card.ts";
import { MOST_DISKS_A_QUESTION, readSmart, type SmartQuestion } from "./read-smart.ts";
import { expectRootOnlyFile, readRootConfig } from "./root-config.ts";
import { selfTest, type SelfTest } from "./self-test.ts";

/** Room for the endpoints of a large deployment. */
const MOST_ORDER_BYTES = 8 * 1024 * 1024;
const ORDER_MS = 10_000;

const name = z.string().max(64);
const orderSchema = z.strictObject({
  action: z.union([
    z.strictObject({ type: z.enum(["restart", "start", "stop"]), service: name }),
    z.strictObject({ type: z.literal("run"), command: name }),
    z.strictObject({ type: z.literal("reboot") }),
  ]),
  automatic: z.boolean(),
  resumes: z.boolean(),
});

const replica = z.strictObject({
  verb: z.enum(["start", "stop"]),
  template: templateName,
  instance: instanceNumber,
  requests: sizeShape,
  limits: sizeShape,
});

/** These go into a file that root reads, so nothing in them can be taken for syntax. */
const endpoint = z.strictObject({
  node: z.string().regex(/^[\p{L}\p{N}_.-]{1,255}$/u),
  address: z.union([z.ipv4(), z.ipv6()]),
  port: instanceNumber,
});

const messageSchema = z.union([
  orderSchema,
  z.strictObject({ replicas: z.array(replica).max(MOST_REPLICAS_A_NODE) }),
  z.strictObject({ publish: deploymentName, endpoints: z.array(endpoint) }),
  z.strictObject({ readCard: z.string().regex(DEVICE_NAME) }),
  z.strictObject({ readSmart: z.array(z.string().regex(DISK_NAME)).max(MOST_DISKS_A_QUESTION) }),
  z.strictObject({ selfTest: z.literal(true) }),
]);

async function readOrder(): Promise<Order | DeploymentOrder | CardQuestion | SmartQuestion | SelfTest> {
  const timer = setTimeout(() => process.exit(1), ORDER_MS);
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
    text += String(chunk);
    if (String(chunk).includes("\n") || text.length > MOST_ORDER_BYTES) break;
  }
  clearTimeout(timer);
  const order = text.length > MOST_ORDER_BYTES ? undefined : messageSchema.safeParse(JSON.parse(text)).data;
  if (!order) throw new Error("it does not know this kind of order");
  return order;
}

const log = standardLog();
let result: Outcome;
try {
  const order = await readOrder();
  if ("readCard" in order) result = await readCard(order, inOwnUnit);
  else if ("readSmart" in order) result = await readSmart(order, inOwnUnit, "/sys");
  else if ("selfTest" in order) result = await selfTest(UNIT_CONFIG);
  else if ("replicas" in order || "publish" in order) {
    const config = readRootConfig(UNIT_CONFIG);
    const template = "publish" in order && entryOf(config.endpoints, order.publish)?.template;
    if (template) expectRootOnlyFile(template);
    result = await actForDeployment(config, order, inOwnUnit);
    log.info(`deployments: ${result.status}: ${result.reason}`);
  } else {
    result = await act(readRootConfig(UNIT_CONFIG), order, inOwnUnit);
    log.info(`${describeAction(order.action)}: ${result.status}: ${result.reason}`);
  }
} catch (error) {
  result = outcome("refused", `The root effector does nothing: ${messageOf(error).slice(0, 500)}.`);
  log.error(result.reason);
}
// An agent that has gone meanwhile is no fault here.
process.stdout.on("error", () => process.exit(0)).write(`${JSON.stringify(result)}\n`, () => process.exit(0));
