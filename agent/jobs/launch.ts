import { execFile, execFileSync, spawn, type ChildProcess } from "node:child_process";
import { hash, randomUUID } from "node:crypto";
import { constants, tmpdir } from "node:os";
import { killGroup } from "../../shared/process-group.ts";
import { messageOf } from "../../shared/refusal.ts";
import { unexpanded } from "../effectors/launcher.ts";

/** How long output is awaited after the exit, since what a command has left running may hold the pipe for good. */
const DRAIN_MS = 250;
const KILL_AGAIN_MS = 500;
const NOT_STARTED = 127;
const NOBODY = { uid: 65534, gid: 65534 };

export interface Launch {
  argv: string[];
  env: Record<string, string>;
  /** What it starts is meant to stay, as a worker is. */
  stays: boolean;
  /** It is a user's own command, and must not have the rights that the account was given for making workers. */
  isBare?: boolean;
  print(text: string, stream: "stdout" | "stderr"): void;
  abort: AbortSignal;
}

/** Runs a command to its end, and gives its exit status. */
export type Run = (launch: Launch) => Promise<number>;
/** Throws if commands must not run as this account. */
export type Launcher = (user: string, writable?: readonly string[]) => Run;

function idsOf(user: string): { uid: number; gid: number } {
  const ask = (flag: string): number =>
    Number(execFileSync("id", [flag, "--", user], { encoding: "utf8", stdio: "pipe" }));
  let ids;
  try {
    ids = { uid: ask("-u"), gid: ask("-g") };
  } catch {
    throw new Error(`there is no account ${user}; make it, or name another as "user" under "jobs"`);
  }
  if (ids.uid === 0 || ids.gid === 0)
    throw new Error(`${user} is root or in root's group; name an unprivileged account`);
  return ids;
}

function outcomeOf(start: () => ChildProcess, launch: Launch, kill: (child: ChildProcess) => void): Promise<number> {
  return new Promise((resolve) => {
    const fail = (error: unknown): void => {
      launch.print(`cannot run ${launch.argv[0]}: ${messageOf(error)}\n`, "stderr");
      resolve(NOT_STARTED);
    };
    try {
      const child = start().on("error", fail);
      for (const name of ["stdout", "stderr"] as const) {
        child[name]?.setEncoding("utf8").on("data", (text: string) => launch.print(text, name));
      }
      let again: NodeJS.Timeout | undefined;
      const end = (): void => {
        kill(child);
        again = setInterval(kill, KILL_AGAIN_MS, child).unref();
      };
      if (child.pid !== undefined) launch.abort.addEventListener("abort", end, { once: true });
      child.on("exit", (code, signal) => {
        clearInterval(again);
        launch.abort.removeEventListener("abort", end);
        if (!launch.stays) killGroup(child);
        const done = (): void => resolve(code ?? 128 + constants.signals[signal!]);
        child.on("close", done);
        // On a busy machine the timer can come before a read that is due.
        setTimeout(() => setImmediate(done), DRAIN_MS).unref();
      });
    } catch (error) {
      fail(error);
    }
  });
}

/** For an agent that was started by hand. Only root can change account. */
export const byHand: Launcher = (user) => {
  const ids = idsOf(user);
  const own = process.getuid?.();
  if (own !== 0 && own !== ids.uid)
    throw new Error(`an agent that is not root cannot run jobs as ${user}; install its units`);
  return (launch) => {
    const [file = "", ...args] = launch.argv;
    const isNobody = own === 0 && launch.isBare;
    const env = { PATH: "/usr/local/bin:/usr/bin:/bin", USER: isNobody ? "nobody" : user, ...launch.env };
    const options = { ...(own === 0 && (isNobody ? NOBODY : ids)), cwd: tmpdir(), env, detached: true };
    return outcomeOf(() => spawn(file, args, { ...options, stdio: ["ignore", "pipe", "pipe"] }), launch, killGroup);
  };
};

const homeAt = (folder: string): string[] => [
  `StateDirectory=${folder}`,
  "StateDirectoryMode=0700",
  `WorkingDirectory=/var/lib/${folder}`,
];

/** systemd lends each submitter an account. It has no group and no rule in sudoers, and owns only that user's files. */
function ownAccount(submitter: string, writable: readonly string[]): string[] {
  const name = `wh-user-${hash("sha256", submitter).slice(0, 20)}`;
  return [
    "DynamicUser=yes",
    `User=${name}`,
    ...homeAt(`wakeherd-users/${name}`),
    `Environment=HOME=/var/lib/wakeherd-users/${name}`,
    "ProtectProc=invisible",
    // Any account can list the machines there.
    "InaccessiblePaths=-/run/libvirt",
    ...writable.map((folder) => `ReadWritePaths=-${folder}`),
  ];
}

/** Each command is a transient unit, so that no process of a job outlives it. */
export const inUnits: Launcher = (user, writable = []) => {
  idsOf(user);
  return (launch) => {
    const unit = `wakeherd-job-${randomUUID()}.service`;
    const properties = [
      ...(launch.isBare
        ? ownAccount(launch.env.WAKEHERD_USER ?? "", writable)
        : [`User=${user}`, ...homeAt("wakeherd-jobs")]),
      "OOMScoreAdjust=500",
      ...(launch.stays ? ["KillMode=process"] : ["BindsTo=wakeherd-jobs.service", "KillSignal=SIGKILL"]),
    ];
    const args = [
      `--unit=${unit}`,
      `--description=Wakeherd worker ${launch.env.WAKEHERD_WORKER}`,
      ...properties.map((property) => `--property=${property}`),
      ...Object.entries(launch.env).map(([name, value]) => `--setenv=${name}=${value}`),
      ..."--quiet --wait --pipe --collect --".split(" "),
      // The program is looked up as the account and not as root, and its death by a signal becomes a status.
      "/bin/sh",
      "-c",
      ...['"$@"; exit', "wakeherd-job", ...launch.argv].map(unexpanded),
    ];
    const kill = (): unknown => execFile("systemctl", ["kill", "--signal=KILL", unit], () => {});
    return outcomeOf(
      () => spawn("systemd-run", args, { detached: true, stdio: ["ignore", "pipe", "pipe"] }),
      launch,
      kill,
    );
  };
};
