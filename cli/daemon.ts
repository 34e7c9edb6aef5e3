import { endHelpers } from "../shared/helpers.ts";
import { standardLog, type Log } from "../shared/log.ts";
import { superviseBySystemd } from "../shared/systemd-notify.ts";

/** Runs a daemon until SIGTERM or SIGINT, and keeps systemd informed. */
export async function runDaemon(
  run: (log: Log, signal: AbortSignal, ready: () => void) => Promise<void>,
): Promise<never> {
  const log = standardLog();
  const systemd = superviseBySystemd(log);
  const stop = new AbortController();
  for (const name of ["SIGTERM", "SIGINT"]) {
    process.on(name, () => {
      if (!stop.signal.aborted) systemd.stopping();
      stop.abort();
    });
  }
  // A daemon outlives whoever was reading its output.
  process.stdout.removeAllListeners("error");
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  try {
    await run(log, stop.signal, () => systemd.ready());
  } catch (error) {
    if (!(error instanceof Error && error.name === "AbortError")) throw error;
  } finally {
    await endHelpers();
  }
  process.exit(0);
}
