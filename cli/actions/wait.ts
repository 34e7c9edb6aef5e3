import { setTimeout as sleep } from "node:timers/promises";
import { isOpen, type ActionJson } from "../../collector/actions/record.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { callCollector, type ClientOptions } from "../client.ts";
import { printRemark } from "../output.ts";
import { isScreen } from "../terminal/colour.ts";
import { withProgress } from "../terminal/progress.ts";

/** Actions outlast a restart of the collector, so the wait for them does too. */
const OUTAGE_MS = 60_000;
const STILL_THERE = "The actions are still in the collector's journal; see `wakeherd actions --open`.";

/** Such as `12 of 30 done, 1 failed; lab13: under way`. */
function progressOf(actions: readonly ActionJson[]): string {
  const open = actions.filter(isOpen);
  const failed = actions.filter(({ outcome }) => outcome === "failed" || outcome === "refused").length;
  const counts = `${actions.length - open.length} of ${actions.length} done${failed > 0 ? `, ${failed} failed` : ""}`;
  return open[0] ? `${counts}; ${open[0].node}: ${open[0].reason}` : counts;
}

/** Ctrl-C ends only the wait, which somebody who wants the actions stopped has to know. */
function interrupted(): void {
  process.stderr.write("\n");
  printRemark(`${STILL_THERE} \`wakeherd reject\` calls off those that have not begun.`);
  process.kill(process.pid, "SIGINT");
}

/** Waits until no action is open. A terminal sees their progress, and a log each new reason for waiting. */
export async function outcomesOf(first: readonly ActionJson[], options: ClientOptions): Promise<ActionJson[]> {
  const actions = new Map(first.map((action) => [action.id, action]));
  const logsReasons = !options.json && !isScreen(process.stderr);
  const logged = new Set(["sent"]);
  let outage: string | undefined;

  async function wait(): Promise<ActionJson[]> {
    let heardAt = performance.now();
    for (let pause = 50; ; pause = Math.min(pause * 1.5, 1000)) {
      const open = [...actions.values()].filter(isOpen);
      if (open.length === 0) return [...actions.values()];
      for (const { id, code, node, reason } of logsReasons ? open : []) {
        if (!logged.has(code)) printRemark(`waiting: ${node} (action ${id}): ${reason}`);
        logged.add(code);
      }
      await sleep(pause);
      const body = { ids: open.map(({ id }) => id) };
      const found = await callCollector<ActionJson[]>(options, "/actions/find", { body }).catch((error: unknown) => {
        outage = messageOf(error);
        if (performance.now() - heardAt < OUTAGE_MS) return undefined;
        throw new Refusal(`${outage}\n${STILL_THERE}`);
      });
      if (found?.length === 0) throw new Refusal("the collector's log no longer has these actions");
      if (found) [heardAt, outage] = [performance.now(), undefined];
      for (const action of found ?? []) actions.set(action.id, action);
    }
  }

  process.once("SIGINT", interrupted);
  try {
    return await withProgress(() => outage ?? progressOf([...actions.values()]), wait);
  } finally {
    process.off("SIGINT", interrupted);
  }
}
