// The entry of dist/foreman.js. systemd starts it as root when the agent connects to its socket. It runs nothing as
// root: it has systemd run each command as the account that the node's root-owned config names.
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import * as z from "zod";
import { argv } from "../../shared/config/entries.ts";
import { JsonFile } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import { UNIT_CONFIG } from "../../shared/install.ts";
import { jobsAllowance, workerName } from "../../shared/jobs/config.ts";
import { standardLog } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";
import { expectRootOnlyFile } from "../effectors/root-config.ts";
import { Foreman } from "./foreman.ts";
import { inUnits } from "./launch.ts";

const SOCKET_FD = 3;
const IDLE_MS = 30_000;

const env = z.record(z.string().regex(/^WAKEHERD_[A-Z_]+$/), z.string());
const words = z.array(z.string());
const task = z.object({
  key: z.string(),
  argv,
  isBare: z.boolean(),
  env,
  limit: z
    .int()
    .min(2)
    .max(2 ** 24),
  stored: z.int().min(0),
});
const worker = z.object({
  id: workerName,
  type: workerName,
  want: z.enum(["make", "keep", "remove"]),
  start: words,
  stop: words,
  patienceMs: z.int().min(1),
  env,
  task: task.optional(),
});
const ordersSchema = z.object({ workers: z.array(worker).max(10_000) });

const configSchema = z.object({ jobs: jobsAllowance.optional() });

const log = standardLog();
let agent: Socket | undefined;
const foreman = new Foreman({
  allowance: () => {
    expectRootOnlyFile(UNIT_CONFIG);
    return validate(JsonFile.read(UNIT_CONFIG), configSchema).jobs;
  },
  launcher: inUnits,
  // Each report holds all that matters, so one that the agent is too slow for can be left out.
  report: (report) => agent?.writable && !agent.writableNeedDrain && agent.write(`${JSON.stringify(report)}\n`),
});
const idle = setInterval(() => foreman.isIdle && process.exit(0), IDLE_MS);

createServer((socket) => {
  agent?.destroy();
  agent = socket;
  createInterface({ input: socket })
    .on("error", () => socket.destroy())
    .on("line", (line) => {
      idle.refresh();
      try {
        foreman.follow(ordersSchema.parse(JSON.parse(line)));
      } catch (error) {
        log.error(`cannot follow the orders: ${messageOf(error).slice(0, 500)}`);
      }
    });
}).listen({ fd: SOCKET_FD });
