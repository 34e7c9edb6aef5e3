import { fstatSync } from "node:fs";
import { printable } from "./printable.ts";

export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

const syslogPriority = { info: 6, warn: 4, error: 3 };

/** systemd names the journal's stream in the environment, which a child with another stderr also inherits. */
function writesToJournal(): boolean {
  const { dev, ino } = fstatSync(2);
  return process.env.JOURNAL_STREAM === `${dev}:${ino}`;
}

/** Logs one line a message to standard error, with journald's priority prefixes when that is where it leads. */
export function standardLog(): Log {
  const journal = writesToJournal();
  const writer = (level: keyof Log) => (message: string) => {
    const prefix = journal ? `<${syslogPriority[level]}>` : `${new Date().toISOString()} ${level.padEnd(5)} `;
    process.stderr.write(`${prefix}${printable(message)}\n`);
  };
  return { info: writer("info"), warn: writer("warn"), error: writer("error") };
}

const QUIET_MS = 60_000;
const DISTINCT_PER_WINDOW = 100;

/** For messages that a peer or a retry loop can cause at will: each is logged once a minute, and at most 100 in all. */
export function withoutRepeats(log: Log): Log {
  const seen = new Set<string>();
  let windowStart = -Infinity;
  const writer = (level: keyof Log) => (message: string) => {
    if (performance.now() - windowStart > QUIET_MS) {
      windowStart = performance.now();
      seen.clear();
    }
    if (seen.has(message) || seen.size >= DISTINCT_PER_WINDOW) return;
    seen.add(message);
    log[level](message);
  };
  return { info: writer("info"), warn: writer("warn"), error: writer("error") };
}
