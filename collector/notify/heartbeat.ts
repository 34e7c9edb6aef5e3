import type { Log } from "../../shared/log.ts";
import type { NotifyConfig } from "./config.ts";
import { call } from "./http.ts";
import { attempt } from "./retry.ts";

/** Fetches the heartbeat's URL until `stop`, except while `ailment` says why the collector cannot be relied on. */
export function startHeartbeat(
  { heartbeat, timeout, retry }: NotifyConfig,
  ailment: () => string | undefined,
  log: Log,
  stop: AbortSignal,
): void {
  if (!heartbeat) return;
  const { url, every } = heartbeat;
  let trouble: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  const beat = async (): Promise<void> => {
    const startedAt = performance.now();
    const withheld = ailment();
    const failure = withheld ? undefined : await attempt((signal) => call({ url }, signal), timeout, stop);
    if (stop.aborted) return;
    const now = failure
      ? `the outgoing heartbeat failed: ${failure.message}`
      : withheld && `the outgoing heartbeat is withheld: ${withheld}`;
    if (now && now !== trouble) log.warn(now);
    if (!now && trouble) log.info("the outgoing heartbeat is being sent again");
    // One lost request should not make the watcher page, so the first failure is tried again soon.
    const waitMs = failure && !trouble ? Math.min(retry.first, every) : startedAt + every - performance.now();
    trouble = now;
    timer = setTimeout(() => void beat(), Math.max(0, waitMs)).unref();
  };
  stop.addEventListener("abort", () => clearTimeout(timer));
  void beat();
}
