import type { Verdict } from "../../shared/doctor/finding.ts";
import type { FindingJson } from "../../shared/doctor/summary.ts";
import { printable } from "../../shared/printable.ts";
import { counted } from "../output.ts";
import { hasColour, painted, type Tone } from "../terminal/colour.ts";

const HEADINGS = { node: "This node", collector: "The collector", fleet: "The fleet" };
const TONES: Record<Verdict, Tone> = {
  fault: "bad",
  warning: "doubtful",
  unchecked: "changing",
  unused: "faint",
  ok: "good",
};
const WIDTH = 11;
const LONGEST_RANGE = 300;

function whoIn({ verdict, nodes, count }: FindingJson): string {
  if (nodes === null) return "";
  if (count === 1) return `${nodes}: `;
  if (verdict === "ok" || verdict === "unused") return `${counted(count, "node")}: `;
  const range = nodes.length > LONGEST_RANGE ? `${nodes.slice(0, LONGEST_RANGE)}…` : nodes;
  return `${range} (${counted(count, "node")}): `;
}

function linesOf(finding: FindingJson, colour: boolean): string[] {
  const { check, verdict, count, message, detail, remedy, command } = finding;
  const isBrief = verdict === "ok" && count > 1;
  const more = [!isBrief && detail && `seen: ${detail}`, remedy && `fix:  ${remedy}`, command && `run:  ${command}`];
  const head = painted(verdict.padEnd(WIDTH), colour ? TONES[verdict] : undefined) + check.padEnd(WIDTH);
  return [
    `  ${head}${printable(whoIn(finding) + message)}`,
    ...more.flatMap((line) => (line ? " ".repeat(2 + 2 * WIDTH) + printable(line) : [])),
  ];
}

export function printFindings(findings: readonly FindingJson[]): void {
  const colour = hasColour(process.stdout);
  const lines = findings.flatMap((finding, at) => [
    ...(finding.subject === findings[at - 1]?.subject ? [] : [HEADINGS[finding.subject]]),
    ...linesOf(finding, colour),
  ]);
  const total = (verdict: Verdict): number => findings.filter((each) => each.verdict === verdict).length;
  const totals = `${counted(total("fault"), "fault")}, ${counted(total("warning"), "warning")}, ${total("unchecked")} unchecked.`;
  process.stdout.write(`${[...lines, totals].join("\n")}\n`);
}
