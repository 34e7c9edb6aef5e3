import { readlinkSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { parseArgs, parseEnv } from "node:util";
import { namesIn, textOf } from "../../agent/power/files.ts";
import { UNIT_CONFIG } from "../../shared/install.ts";
import { readSmallText } from "../../shared/read-bounded.ts";

export const UNIT_DATA = "/var/lib/wakeherd-agent";

/** How an agent is started. */
export interface AgentSetup {
  /** Missing if it is not running. */
  pid?: number;
  /** It runs under the shipped unit. */
  unit: boolean;
  /** Missing if that is not known. */
  account?: { user: number | string; group: number | string } | undefined;
  address?: string | undefined;
  domain?: string | undefined;
  config?: string | undefined;
  /** Any account can start a process that names a file, so call it only once root is given up. */
  token: () => string | undefined;
  effector?: string | undefined;
  sysfs: string;
  hostKeys: string;
}

type Environment = Record<string, string | undefined>;

const FLAGS = ["data", "address", "domain", "config", "join", "join-file", "sysfs", "procfs", "name"] as const;

function flagsIn(args: string[]): Partial<Record<(typeof FLAGS)[number], string>> {
  const options = Object.fromEntries(FLAGS.map((flag) => [flag, { type: "string" as const }]));
  return parseArgs({ args, options, strict: false }).values;
}

/** `pathOf` finds one of the agent's own paths from here. */
function setupOf(args: string[], env: Environment, pathOf: (path: string) => string): Omit<AgentSetup, "unit"> {
  const { address, domain, config = env.WAKEHERD_CONFIG, sysfs = "/sys", join, "join-file": file } = flagsIn(args);
  return {
    address,
    domain,
    config: config && pathOf(config),
    token: () => (file ? readSmallText(pathOf(file)) : (join ?? env.WAKEHERD_JOIN)),
    effector: env.WAKEHERD_EFFECTOR,
    sysfs: pathOf(sysfs),
    hostKeys: pathOf(env.WAKEHERD_HOST_KEYS ?? "/etc/ssh"),
  };
}

function fileIdOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev} ${ino}`;
  } catch {
    return undefined; // The process has ended, or is somebody else's.
  }
}

export function processIds(): string[] {
  return (namesIn("/proc") ?? []).filter((name) => /^\d+$/.test(name));
}

function runningOn(data: string): Omit<AgentSetup, "unit"> | undefined {
  const wanted = fileIdOf(data);
  for (const pid of wanted ? processIds() : []) {
    const words = textOf(`/proc/${pid}/cmdline`)?.split("\0") ?? [];
    const at = words.findIndex((word, index) => word === "agent" && /wakeherd(\.js)?$/.test(words[index - 1] ?? ""));
    // `sudo wakeherd agent` has the same words as the agent that it starts.
    if (at < 0 || !/(^|\/)node[^/]*$/.test(words[0]!)) continue;
    const args = words.slice(at + 1);
    const { data: own = "" } = flagsIn(args);
    // An agent in a container may have the same path for another folder.
    if (fileIdOf(`/proc/${pid}/${isAbsolute(own) ? "root" : "cwd"}/${own}`) !== wanted) continue;
    const variables = (textOf(`/proc/${pid}/environ`) ?? "").split("\0").map((line) => line.split(/=(.*)/s, 2));
    const { uid: user, gid: group } = statSync(`/proc/${pid}`);
    const folder = readlinkSync(`/proc/${pid}/cwd`);
    const setup = setupOf(args, Object.fromEntries(variables) as Environment, (path) => resolve(folder, path));
    return { ...setup, pid: Number(pid), account: { user, group } };
  }
  return undefined;
}

function underUnit(): Omit<AgentSetup, "unit"> {
  const files = ["join", "agent"].map((name) => textOf(`/etc/wakeherd/${name}.env`) ?? "");
  const env: Environment = { WAKEHERD_EFFECTOR: "/run/wakeherd-effector.sock", ...parseEnv(files.join("\n")) };
  const args = ["--config", UNIT_CONFIG, ...(env.WAKEHERD_OPTIONS ?? "").split(/\s+/)];
  const account = { user: "wakeherd-agent", group: "wakeherd-agent" };
  return { ...setupOf(args, env, (path) => resolve("/", path)), account };
}

/** The flags and environment of the agent on a data folder: from its process, or else from the unit's files. */
export function findAgent(data: string): AgentSetup {
  const unit = resolve(data) === UNIT_DATA && textOf("/etc/passwd")?.includes("wakeherd-agent:") === true;
  return { unit, ...(runningOn(data) ?? (unit ? underUnit() : setupOf([], {}, resolve))) };
}
