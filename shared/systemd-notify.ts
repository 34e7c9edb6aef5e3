import { execFile } from "node:child_process";
import { helper } from "./helpers.ts";
import type { Log } from "./log.ts";
import { messageOf } from "./refusal.ts";

export interface Supervision {
  /** Ends the unit's start, and feeds its watchdog from then on for as long as the event loop turns. */
  ready(): void;
  stopping(): void;
}

const RETRY_MS = 2000;
const LONGEST_GAP_MS = 3_600_000;

/** Removes a variable from the environment, so that no child can speak for the daemon. */
function takeVariable(name: string): string | undefined {
  const value = process.env[name];
  delete process.env[name];
  return value;
}

/**
 * Speaks systemd's notification protocol, or does nothing if no unit asks for it. Call it before starting any child.
 * Node has no Unix datagram socket, so each message costs a run of `systemd-notify`, and the unit needs
 * `NotifyAccess=all`. The watchdog is therefore fed as rarely as systemd advises: twice in each `WatchdogSec`.
 */
export function superviseBySystemd(log: Log): Supervision {
  const socket = takeVariable("NOTIFY_SOCKET");
  const watchdogMs = Number(takeVariable("WATCHDOG_USEC")) / 1000;
  const watchedPid = Number(takeVariable("WATCHDOG_PID") ?? process.pid);
  if (!socket) return { ready() {}, stopping() {} };

  const watched = watchdogMs > 0 && watchedPid === process.pid;
  let stopped = false;

  function send(message: string, then?: (sent: boolean) => void): void {
    const finish = (error: unknown) => {
      if (error) log.warn(`could not tell systemd ${message}: ${messageOf(error)}`);
      then?.(!error);
    };
    try {
      const env = { PATH: process.env.PATH, NOTIFY_SOCKET: socket };
      helper(execFile("systemd-notify", [message], { env }, finish));
    } catch (error) {
      // A machine that is out of memory refuses the fork itself.
      finish(error);
    }
  }

  /** One lost message must not cost the daemon its life, so a failure is tried again soon. */
  function keepTelling(message: string): void {
    if (stopped) return;
    send(message, (sent) => {
      if (!sent) setTimeout(keepTelling, RETRY_MS, message).unref();
      else if (watched) setTimeout(keepTelling, Math.min(watchdogMs / 2, LONGEST_GAP_MS), "WATCHDOG=1").unref();
    });
  }

  return {
    ready: () => keepTelling("READY=1"),
    stopping() {
      stopped = true;
      send("STOPPING=1");
    },
  };
}
