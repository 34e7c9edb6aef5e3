import { foldHostRange } from "../fold-host-range.ts";
import { CHECKS, VERDICTS, type Check, type Finding, type Verdict } from "./finding.ts";

/** `node` is the machine that the command runs on. */
export const SUBJECTS = ["node", "collector", "fleet"] as const;

export interface FindingJson {
  subject: (typeof SUBJECTS)[number];
  check: Check;
  verdict: Verdict;
  /** A host range, for the fleet. */
  nodes: string | null;
  count: number;
  message: string;
  /** In the fleet, that of one node, after its name. */
  detail: string | null;
  remedy: string | null;
  command: string | null;
}

/** Among names that differ only in their number, which are the ones that fold, this is the order of the numbers. */
const byNumber = (a: string, b: string): number => a.length - b.length || (a < b ? -1 : 1);

/** One entry for each thing that was found, however many nodes have it. They go by check, and then the worst first. */
export function summarise(
  subject: FindingJson["subject"],
  examined: readonly { name?: string; findings: readonly Finding[] }[],
): FindingJson[] {
  const groups = new Map<string, { finding: Finding; names: (string | undefined)[] }>();
  for (const { name, findings } of examined) {
    for (const finding of findings) {
      const key = [finding.check, finding.verdict, finding.message, finding.remedy, finding.command].join("\n");
      if (!groups.has(key)) groups.set(key, { finding, names: [] });
      groups.get(key)!.names.push(name);
    }
  }
  const rank = ({ check, verdict }: Finding): number =>
    CHECKS.indexOf(check) * VERDICTS.length + VERDICTS.indexOf(verdict);
  return [...groups.values()]
    .sort((a, b) => rank(a.finding) - rank(b.finding) || b.names.length - a.names.length)
    .map(({ finding: { check, verdict, message, detail, remedy = null, command = null }, names }) => ({
      subject,
      check,
      verdict,
      nodes: foldHostRange(names.filter((name) => name !== undefined).sort(byNumber)) || null,
      count: names.length,
      message,
      detail: detail ? (names.length > 1 ? `${names[0]}: ${detail}` : detail) : null,
      remedy,
      command,
    }));
}
