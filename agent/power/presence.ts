import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn, textOf } from "./files.ts";

/** The collector logs in as this account to ask whether anybody else has. */
const OWN_ACCOUNT = "wakeherd-power";
/** glibc's `struct utmp`, which is larger where `long` and `time_t` keep their 64 bits in it. */
const UTMP = { bytes: process.arch === "arm64" || process.arch === "s390x" ? 400 : 384, pid: 4, user: 44, userEnd: 76 };
const USER_PROCESS = 7;

/** logind's files of KEY=value lines. Beside each lies a pipe with a dot in its name, whose reading would block. */
function recordsIn(folder: string): Map<string, string>[] | undefined {
  return namesIn(folder)
    ?.filter((name) => !name.includes("."))
    .map((name) => {
      const lines = textOf(join(folder, name))?.matchAll(/^(\w+)=(.*)$/gm) ?? [];
      return new Map([...lines].map(([, key, value]) => [key!, value!]));
    });
}

/** Greeters, lingering managers and cron jobs have other classes, and a closing session has been logged out of. */
function logindUsers(run: string): string[] | undefined {
  return recordsIn(join(run, "systemd/sessions"))
    ?.filter((session) => session.get("CLASS")?.startsWith("user") && session.get("STATE") !== "closing")
    .map((session) => session.get("USER") ?? session.get("UID") ?? "");
}

/** Also has the logins that bypass PAM, and those of machines without logind. */
function utmpUsers(run: string, procfs: string): string[] | undefined {
  const path = join(run, "utmp");
  if (!existsSync(path)) return undefined;
  const table = readFileSync(path);
  const users: string[] = [];
  for (let at = 0; at + UTMP.bytes <= table.length; at += UTMP.bytes) {
    if (table.readInt16LE(at) !== USER_PROCESS) continue;
    // A login that crashed leaves its record behind.
    if (!existsSync(join(procfs, String(table.readInt32LE(at + UTMP.pid))))) continue;
    users.push(table.toString("utf8", at + UTMP.user, at + UTMP.userEnd).split("\0")[0]!);
  }
  return users;
}

/** NaN if the machine keeps no account of logins. */
export function countUsers(run: string, procfs: string): number {
  const sources = [logindUsers(run), utmpUsers(run, procfs)].filter((users) => users !== undefined);
  return sources.length === 0 ? NaN : new Set(sources.flat().filter((user) => user !== OWN_ACCOUNT)).size;
}

/** Those that only delay are held all the time by network managers and desktops. NaN without systemd. */
export function countInhibitors(run: string): number {
  if (!existsSync(join(run, "systemd/system"))) return NaN;
  return (recordsIn(join(run, "systemd/inhibit")) ?? []).filter(
    (lock) => lock.get("MODE") !== "delay" && /(^|:)(shutdown|sleep|idle)(:|$)/.test(lock.get("WHAT") ?? ""),
  ).length;
}
