import { Option, type Command } from "commander";
import { GROUPINGS, parseDay, type Grouping } from "../../collector/pools/energy-book.ts";
import type { EnergyReport, EnergyRow } from "../../collector/pools/energy-report.ts";
import { csvText } from "../../shared/csv-text.ts";
import { checkedBy } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printTable } from "../output.ts";

interface EnergyOptions extends ClientOptions {
  since?: string;
  until?: string;
  by: Grouping;
  csv?: boolean;
}

const day = checkedBy((text) => parseDay(text, Date.now(), "UTC"));

function sourcesOf({ sources, usedKWh }: EnergyRow): string | undefined {
  const parts = Object.entries(sources);
  if (parts.length < 2) return parts[0]?.[0];
  return parts.map(([source, kWh]) => `${source} ${Math.round((100 * kWh) / usedKWh!)}%`).join(", ");
}

function csvCell(value: string | number | null | undefined): string {
  if (typeof value !== "string") return typeof value === "number" ? String(Number(value.toFixed(6))) : "";
  return csvText(value);
}

function printCsv({ rows, currency }: EnergyReport, by: Grouping): void {
  const times = ["onHours", "offHours", "unknownHours", "hoursWithoutWatts"] as const;
  const amounts = [...times, "usedKWh", "savedKWh", "cost", "savedCost", "co2Kg", "savedCo2Kg"] as const;
  const sources = ["configured", "rapl", "ipmi"] as const;
  printLine([by, ...amounts, ...sources.map((source) => `${source}KWh`), "currency"].join());
  for (const row of rows) {
    const numbers = [...amounts.map((key) => row[key]), ...sources.map((source) => row.sources[source])];
    printLine([row.name, ...numbers, currency].map(csvCell).join());
  }
}

function printReport({ from, to, currency, rows, total }: EnergyReport, by: Grouping): void {
  const shown = (key: Exclude<keyof EnergyRow, "name" | "sources">, digits: number) => {
    // In a fleet's first hour, a saving must not be rounded to none.
    const needed = total[key] ? Math.min(5, -Math.floor(Math.log10(Math.abs(total[key])))) : 0;
    return (row: EnergyRow) => row[key]?.toFixed(Math.max(digits, needed));
  };
  const money = currency ?? "COST";
  printTable(
    rows.length > 1 ? [...rows, total] : rows,
    {
      [by.toUpperCase()]: ({ name }) => name,
      "ON h": shown("onHours", 1),
      "OFF h": shown("offHours", 1),
      "UNKNOWN h": shown("unknownHours", 1),
      "USED kWh": shown("usedKWh", 2),
      "SAVED kWh": shown("savedKWh", 2),
      ...(total.cost !== null && { [`USED ${money}`]: shown("cost", 2), [`SAVED ${money}`]: shown("savedCost", 2) }),
      ...(total.co2Kg !== null && { "USED kg CO₂": shown("co2Kg", 1), "SAVED kg CO₂": shown("savedCo2Kg", 1) }),
      WATTS: sourcesOf,
    },
    `Nothing was recorded from ${from} to ${to}.`,
  );
  if (rows.length === 0) return;
  printLine("");
  printLine(`From ${from} to ${to}. No energy is counted for unknown hours.`);
  if (total.sources.rapl)
    printLine("RAPL measures only processors and memory: those machines drew more than is shown.");
  if (total.hoursWithoutWatts > 0) {
    printLine(
      `${total.hoursWithoutWatts.toFixed(1)} node-hours have no watts; set "watts" under "nodes" in the config.`,
    );
  }
}

export function define(command: Command): void {
  withExamples(command, {
    "What each pool used and saved in 30 days": "wakeherd energy",
    "A year, for a spreadsheet": "wakeherd energy --by month --since 365d --csv > energy.csv",
  });
  withCollector(command)
    .argument("[nodes]", "names or a host range (default: all)")
    .option("--since <day>", "the first day, or how long ago, such as 7d (default: 30 days in all)", day)
    .option("--until <day>", "the last day (default: today)", day)
    .addOption(new Option("--by <what>", "one row for each").choices(GROUPINGS).default("pool"))
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .action(async (nodes: string | undefined, options: EnergyOptions) => {
      const { since, until, by } = options;
      const report = await callCollector<EnergyReport>(options, "/energy", { query: { nodes, since, until, by } });
      if (options.json) printJson(report);
      else (options.csv ? printCsv : printReport)(report, by);
    });
}
