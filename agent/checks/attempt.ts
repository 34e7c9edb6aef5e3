import type { CheckConfig, Target } from "../../shared/checks/check.ts";
import { formatDuration } from "../../shared/duration.ts";
import { codeOf, messageOf } from "../../shared/refusal.ts";
import { OwnFault, type Attempt, type Source } from "./source.ts";

const OUT_OF_RESOURCES = new Set(["EMFILE", "ENFILE", "ENOMEM", "ENOBUFS"]);
/** These ask no service, so their silence is no sign that one is unwell. */
const SELF_CONTAINED: readonly Target["kind"][] = ["certificate", "textfile", "module"];

/** Tries a check once, and calls `done` once unless it is cancelled through the returned function. */
export function attempt(
  { target, timeoutMs, maxLatencyMs = Infinity }: CheckConfig,
  source: Promise<Source>,
  done: (result: Attempt) => void,
): () => void {
  const over = new AbortController();
  const isSelfContained = SELF_CONTAINED.includes(target.kind);
  let timer: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    clearTimeout(timer);
    over.abort();
  };
  const finish = (result: Attempt): void => {
    if (over.signal.aborted) return;
    cancel();
    done(result);
  };
  const ask = async (loaded: Source): Promise<void> => {
    if (over.signal.aborted) return;
    const began = performance.now();
    const silence = { problem: `no answer within ${formatDuration(timeoutMs)}`, inconclusive: isSelfContained };
    timer = setTimeout(() => finish(silence), timeoutMs);
    try {
      const answer = await loaded.ask(over.signal);
      const latencyMs = performance.now() - began;
      const slow = latencyMs > maxLatencyMs ? `the answer took ${formatDuration(latencyMs)}` : undefined;
      finish({ ...answer, latencyMs, problem: answer.problem ?? slow });
    } catch (error) {
      const inconclusive = isSelfContained || error instanceof OwnFault || OUT_OF_RESOURCES.has(codeOf(error) ?? "");
      finish({ problem: messageOf(error), inconclusive });
    }
  };
  source.then(ask, (error: unknown) => finish({ problem: messageOf(error), inconclusive: true }));
  return cancel;
}
