import type { Row } from "./row.ts";

const figure = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function targetText({ target, peer }: Row): string {
  if (!target) return "";
  const bound = "atMost" in target ? `≤ ${figure.format(target.atMost)}` : `≥ ${figure.format(target.atLeast)}`;
  return peer ? `${bound} × peer` : bound;
}

const columns: Record<string, (row: Row) => string> = {
  Quantity: (row) => row.quantity,
  Unit: (row) => row.unit,
  Wakeherd: (row) => figure.format(row.ours),
  Spread: (row) => row.spread?.map((end) => figure.format(end)).join(" to ") ?? "",
  Peer: (row) => (row.peer ? `${row.peer.name}: ${figure.format(row.peer.figure)}` : ""),
  Ratio: (row) => (row.ratio === undefined ? "" : figure.format(row.ratio)),
  Target: targetText,
  Result: (row) => (row.met === undefined ? "" : row.met ? "met" : "MISSED"),
};

/** A Markdown table, padded so that it also reads in a terminal. */
export function tableOf(rows: readonly Row[]): string {
  const padded = Object.entries(columns).map(([title, cell]) => {
    const cells = rows.map(cell);
    const width = Math.max(title.length, ...cells.map((text) => text.length));
    return [title, "-".repeat(width), ...cells].map((text) => text.padEnd(width));
  });
  return padded[0]!.map((_, line) => `| ${padded.map((column) => column[line]).join(" | ")} |`).join("\n");
}
