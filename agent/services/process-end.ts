import { spawn } from "node:child_process";
import { helper } from "../../shared/helpers.ts";

const POLL_MS = 100;

/**
 * Calls `look` when the process that a pid file names may have ended, until the returned function is called.
 * Node cannot wait for a process that it did not start, but procps' `pidwait` can, and sleeps until then.
 */
export function watchProcessEnd(pidFile: string, look: () => void): () => void {
  let poll: NodeJS.Timeout | undefined;
  let cancelled = false;
  const waiter = helper(spawn("pidwait", ["--pidfile", pidFile], { stdio: "ignore", env: { PATH: process.env.PATH } }));
  // Whatever ended the wait, even that there is no pidwait, polling takes over until the caller has seen the end.
  const waitEnded = (): void => {
    if (cancelled) return;
    poll ??= setInterval(look, POLL_MS).unref();
    look();
  };
  waiter.on("exit", waitEnded).on("error", waitEnded).unref();
  return () => {
    cancelled = true;
    clearInterval(poll);
    if (waiter.pid !== undefined) waiter.kill();
  };
}
