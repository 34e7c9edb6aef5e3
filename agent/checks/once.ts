import type { CheckConfig } from "../../shared/checks/check.ts";
import type { Probe } from "../probes/probe.ts";
import { CheckSet } from "./check-set.ts";

export interface CheckedOnce {
  /** They hold the results, and ask nothing more. */
  probes: Probe[];
  /** What each plugin said, by check. */
  texts: Record<string, string>;
}

/** Tries each check once, for a person who wants to see what it gives. One failure is then a verdict. */
export async function readChecksOnce(checks: Record<string, CheckConfig>): Promise<CheckedOnce> {
  const set = new CheckSet();
  const once = Object.entries(checks).map(([name, check]) => [name, { ...check, failures: 1, everyMs: 86_400_000 }]);
  set.set(Object.fromEntries(once) as typeof checks, 1000);
  await Promise.all(set.checks.map(({ tried }) => tried));
  set.close();
  const texts = set.checks.flatMap(({ name, last }) => (last?.text ? [[name, last.text] as const] : []));
  return { probes: set.probes, texts: Object.fromEntries(texts) };
}
