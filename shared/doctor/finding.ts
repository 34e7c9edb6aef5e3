export const CHECKS = ["collector", "agent", "ports", "multicast", "clock", "wol", "ssh", "effector", "disk"] as const;
export type Check = (typeof CHECKS)[number];

/** The worst first. With a `warning` the fleet works, but less well. `unused` is a thing that nothing here relies on. */
export const VERDICTS = ["fault", "warning", "unchecked", "unused", "ok"] as const;
export type Verdict = (typeof VERDICTS)[number];

/** Nodes share a line if only their `detail` differs, so nothing else may name a node or hold a measurement. */
export interface Finding {
  check: Check;
  verdict: Verdict;
  message: string;
  /** What was seen. Whatever a node says in its own words goes here, and never into advice. */
  detail?: string | undefined;
  remedy?: string;
  /** Carries the remedy out, in root's shell on the machine that the finding is about. */
  command?: string;
}

type Rest = Pick<Finding, "detail" | "remedy" | "command">;

/** Gives a maker of findings for each verdict. */
export function findingsOf(check: Check): Record<Verdict, (message: string, rest?: Rest) => Finding> {
  const maker = (verdict: Verdict) => (message: string, rest?: Rest) => ({ check, verdict, message, ...rest });
  return {
    fault: maker("fault"),
    warning: maker("warning"),
    unchecked: maker("unchecked"),
    unused: maker("unused"),
    ok: maker("ok"),
  };
}
