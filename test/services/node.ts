import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import * as z from "zod";
import { checkServiceNames, servicesConfig } from "../../agent/services/config.ts";
import { startServices } from "../../agent/services/start.ts";
import { JsonFile } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import { removeFolder } from "../support/daemons.ts";
import { readOnPush } from "./reader.ts";

export const quietLog = { info() {}, warn() {}, error() {} };

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-services-"));
  onTestFinished(() => removeFolder(folder));
  return folder;
}

export function parseConfig(config, folder = "/etc/wakeherd") {
  const file = new JsonFile("agent.jsonc", JSON.stringify(config, undefined, 2));
  return validate(file, z.strictObject(servicesConfig(folder)).superRefine(checkServiceNames));
}

/** The services part of an agent that was started by hand, with its config and its data in one folder. */
export async function startNode(config, folder = scratchFolder()) {
  const services = startServices(parseConfig(config, folder), { dataDir: folder, intervalMs: 1000, log: quietLog });
  onTestFinished(() => services.close());
  const send = (action, { automatic = true, key = randomUUID(), expired = false } = {}) =>
    new Promise((resolve) => {
      services.execute({ key, action, automatic }, expired, (result) => result.status === "running" || resolve(result));
    });
  return { ...services, ...(await readOnPush(services.probes)), send, folder };
}

/** Starts a process that ends with the test. */
export function startProcess(file, ...args) {
  const child = spawn(file, args, { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

export async function firstLine(child) {
  return String((await once(child.stdout, "data"))[0]).trim();
}

export const pidIn = (folder, file = "app.pid") => Number(readFileSync(join(folder, file), "utf8"));
