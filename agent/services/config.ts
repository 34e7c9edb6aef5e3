import { resolve } from "node:path";
import * as z from "zod";
import type { CheckConfig } from "../../shared/checks/check.ts";
import { checkConfig } from "../../shared/checks/config.ts";
import { argv, argvFrom, byName, faultAt, timeSpan } from "../../shared/config/entries.ts";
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
  unit: unitName.optional().describe("A systemd unit"),
  pidFile: z.string().min(1).optional().describe("In place of a unit: a file whose first line is the service's pid"),
  restart: argv.optional().describe("With a pid file: the program and arguments that restart it"),
  start: argv.optional().describe("With a pid file: those that start it. Default: as restart"),
  stop: argv.optional().describe("With a pid file: those that stop it, without which Wakeherd cannot"),
  user: account.optional().describe("With a pid file: the account that these run as. Default: root"),
  startTime: timeSpan.optional().describe("How long it may take to start and pass its checks. Default: 30s"),
  dependsOn: z
    .array(z.string().regex(/^([^/\s]+\/)?[^/\s]+$/, 'must be "service" or "node/service"'))
    .default([])
    .describe('Services that it needs, as "service" or "node/service"'),
});

export function programIn(folder: string, words: string[], user?: string): Program {
  return { argv: argvFrom(folder, words), folder, user };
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
    .strictObject({
      run: argv.describe("The program and its arguments"),
      timeout: timeSpan.prefault("1m").describe("It is killed after this long"),
      user: account.optional().describe("The account that it runs as. Default: root"),
    })
    .transform(({ run, timeout, user }) => ({ ...programIn(folder, run, user), timeoutMs: timeout }));
}

/** The agent's config keys for services, checks and commands. Relative paths start at `folder`. */
export function servicesConfig(folder: string): { [Key in keyof ServicesConfig]: z.ZodType<ServicesConfig[Key]> } {
  return {
    services: byName(serviceConfig(folder)).describe(
      "Services to watch, by name. The collector may restart these and no others.",
    ),
    checks: byName(checkConfig(folder)).describe("Checks, by name. Each has one of the keys from http to module."),
    commands: byName(commandConfig(folder)).describe("Commands that the collector may run, by name"),
    allowReboot: z.boolean().default(false).describe("Whether the collector may reboot this node"),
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
