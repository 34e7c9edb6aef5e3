import { resolve } from "node:path";
import * as z from "zod";
import type { CheckConfig } from "../../shared/checks/check.ts";
import { checkConfig } from "../../shared/checks/config.ts";
import { argv, byName, faultAt, timeSpan } from "../../shared/config/entries.ts";
import { suggest } from "../../shared/suggest.ts";

/** A command line that the node's own config allows. */
export interface Program {
  argv: string[];
  /** It runs in the config file's folder. */
  folder: string;
  user?: string;
}

interface ServiceBase {
  startTimeMs?: number;
  dependsOn: string[];
}

export interface UnitService extends ServiceBase {
  unit: string;
}

export interface PidService extends ServiceBase {
  pidFile: string;
  restart: Program;
  start: Program;
  stop?: Program;
}

export interface NamedCommand extends Program {
  timeoutMs: number;
}

export interface ServicesConfig {
  services: Record<string, UnitService | PidService>;
  checks: Record<string, CheckConfig>;
  commands: Record<string, NamedCommand>;
  allowReboot: boolean;
}

const UNIT_TYPES = /\.(service|socket|mount|automount|swap|timer|path|target|scope|slice|device)$/;

const unitName = z
  .string()
  .max(240)
  .regex(/^\w[\w:.\\-]*(@[\w:\\-][\w:.@\\-]*)?$/, 'must be the name of one unit, such as "nginx.service"')
  .transform((name) => (UNIT_TYPES.test(name) ? name : `${name}.service`));

const account = z.string().regex(/^\w[\w.@-]*$/, "must be the name of an account");

const serviceFields = z.strictObject({
  unit: unitName.optional(),
  pidFile: z.string().min(1).optional(),
  restart: argv.optional(),
  start: argv.optional(),
  stop: argv.optional(),
  user: account.optional(),
  startTime: timeSpan.optional(),
  dependsOn: z.array(z.string().regex(/^([^/\s]+\/)?[^/\s]+$/, 'must be "service" or "node/service"')).default([]),
});

export function programIn(folder: string, [file = "", ...args]: string[], user?: string): Program {
  return { argv: [file.includes("/") ? resolve(folder, file) : file, ...args], folder, user };
}

function serviceConfig(folder: string): z.ZodType<UnitService | PidService> {
  return serviceFields.transform(({ unit, startTime, dependsOn, ...rest }, context) => {
    const common = { startTimeMs: startTime, dependsOn };
    if (unit !== undefined) {
      const [stray] = Object.keys(rest);
      return stray ? faultAt(context, stray, 'cannot stand beside "unit", which systemd runs') : { ...common, unit };
    }
    const { pidFile, restart, start, stop, user } = rest;
    if (pidFile === undefined) return faultAt(context, undefined, 'must have "unit", or "pidFile" and "restart"');
    if (!restart) return faultAt(context, "restart", "is missing: a pid file needs the command that restarts it");
    return {
      ...common,
      pidFile: resolve(folder, pidFile),
      restart: programIn(folder, restart, user),
      start: programIn(folder, start ?? restart, user),
      stop: stop && programIn(folder, stop, user),
    };
  });
}

function commandConfig(folder: string): z.ZodType<NamedCommand> {
  return z
    .strictObject({ run: argv, timeout: timeSpan.prefault("1m"), user: account.optional() })
    .transform(({ run, timeout, user }) => ({ ...programIn(folder, run, user), timeoutMs: timeout }));
}

/** The agent's config keys for services, checks and commands. Relative paths start at `folder`. */
export function servicesConfig(folder: string): { [Key in keyof ServicesConfig]: z.ZodType<ServicesConfig[Key]> } {
  return {
    services: byName(serviceConfig(folder)),
    checks: byName(checkConfig(folder)),
    commands: byName(commandConfig(folder)),
    allowReboot: z.boolean().default(false),
  };
}

/** A refinement of the whole config: whatever refers to a service on this node must name one. */
export function checkServiceNames({ services, checks }: ServicesConfig, context: z.core.$RefinementCtx): void {
  // An entry with a fault of its own arrives unparsed.
  if (context.issues.length > 0) return;
  const known = Object.keys(services);
  const expectKnown = (name: string, path: PropertyKey[]): void => {
    if (Object.hasOwn(services, name)) return;
    context.addIssue({ code: "custom", path, message: `there is no service "${name}"${suggest(name, known)}` });
  };
  for (const [name, { service }] of Object.entries(checks)) {
    if (service !== undefined) expectKnown(service, ["checks", name, "service"]);
  }
  for (const [name, { dependsOn }] of Object.entries(services)) {
    dependsOn.forEach((other, at) => other.includes("/") || expectKnown(other, ["services", name, "dependsOn", at]));
  }
}
