import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { killGroup } from "./process-group.ts";

/** One that is stuck in the kernel cannot be killed, and must not keep the daemon from ending. */
const PATIENCE_MS = 1000;
const POLL_MS = 5;

const running = new Set<ChildProcess>();

/** Marks a child that is of no use without this daemon, unlike a service or a job that the daemon starts. */
export function helper<Child extends ChildProcess>(child: Child): Child {
  if (child.pid === undefined) return child;
  running.add(child);
  return child.once("exit", () => running.delete(child));
}

function exists(pidOrGroup: number): boolean {
  try {
    return process.kill(pidOrGroup, 0);
  } catch {
    return false;
  }
}

/** Kills the helpers, with the groups that they lead, and waits until they are gone. Their callers hear no more of them. */
export async function endHelpers(): Promise<void> {
  let dying: number[] = [];
  for (const end = performance.now() + PATIENCE_MS; performance.now() < end; await sleep(POLL_MS)) {
    for (const child of running) {
      child.removeAllListeners().on("error", () => {});
      killGroup(child);
      child.kill("SIGKILL");
      dying.push(child.pid!, -child.pid!);
    }
    running.clear();
    dying = dying.filter(exists);
    if (dying.length === 0) return;
  }
}
