// Stands in for the agent's main program inside its real unit, so that a test can send exact commands and see each push.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { shutdownIntent } from "../../agent/effectors/shutdown-intent.ts";
import { servicesConfig } from "../../agent/services/config.ts";
import { startServices } from "../../agent/services/start.ts";
import type { Command } from "../../shared/action.ts";
import { JsonFile } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import { standardLog } from "../../shared/log.ts";
import { superviseBySystemd } from "../../shared/systemd-notify.ts";
import { readOnPush } from "../services/reader.ts";

const dataDir = "/var/lib/wakeherd-agent";
const log = standardLog();
const systemd = superviseBySystemd(log);
const config = validate(JsonFile.read("/etc/wakeherd/agent.jsonc"), z.object(servicesConfig("/etc/wakeherd")));
const services = startServices(config, { dataDir, intervalMs: 1000, log });
const seen = await readOnPush(services.probes);

createServer((request, response) => {
  response.setHeader("connection", "close");
  if (request.method === "GET") return void response.end(JSON.stringify(seen));
  void json(request).then((command) => {
    services.execute(command as Command, false, (result) => {
      if (result.status !== "running") response.end(JSON.stringify(result));
    });
  });
}).listen(7400, "127.0.0.1", () => systemd.ready());

process.once("SIGTERM", () => {
  void shutdownIntent().then((intent) => {
    appendFileSync(`${dataDir}/intents`, `${intent}\n`);
    services.close();
    process.exit(0);
  });
});
