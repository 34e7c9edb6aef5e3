// What a plugin prints, by the Monitoring Plugins guidelines:
//
//     first line of text | performance data
//     more lines of text | more performance data
//     and only performance data from there on
import type { Metric } from "../metric-list.ts";

/** `'label'=value[unit];warn;crit;min;max`. Plugins also leave labels with spaces unquoted, which Nagios accepts. */
const ITEM = /\s*(?:'((?:[^'\n]|'')+)'|([^=\n]+))=(\S*)/y;
/** Under some locales a plugin prints a decimal comma. */
const VALUE = /^([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)([\p{L}%°/]*)$/iu;
const SECONDS = new Map(Object.entries({ s: 1, ms: 1e3, us: 1e6, µs: 1e6, ns: 1e9 }));

function inBaseUnit(value: number, unit: string): Pick<Metric, "value" | "unit" | "type"> {
  const perSecond = SECONDS.get(unit);
  if (perSecond) return { value: value / perSecond, unit: "seconds", type: "gauge" };
  // The plugins mean powers of 1024 by KB and MB, too.
  const prefix = /^(?:([kKMGTP])i?)?B$/.exec(unit);
  if (prefix) {
    const power = " KMGTP".indexOf(prefix[1]?.toUpperCase() ?? " ");
    return { value: value * 1024 ** power, unit: "bytes", type: "gauge" };
  }
  return { value, unit: unit === "%" ? "percent" : "", type: unit === "c" ? "counter" : "gauge" };
}

function metricsIn(line: string): Metric[] {
  const metrics: Metric[] = [];
  ITEM.lastIndex = 0;
  for (let match; (match = ITEM.exec(line));) {
    const name = match[1]?.replaceAll("''", "'") ?? match[2]!.trim();
    // A `U`, like anything else that is no number, is a missing reading.
    const [, digits, unit = ""] = VALUE.exec(match[3]!.split(";")[0]!) ?? [];
    const reading = inBaseUnit(Number(digits?.replace(",", ".")), unit);
    if (!Number.isFinite(reading.value)) reading.value = NaN;
    if (name) metrics.push({ name, labels: {}, ...reading });
  }
  return metrics;
}

function atBar(text: string): [string, string] {
  const bar = text.indexOf("|");
  return bar < 0 ? [text, ""] : [text.slice(0, bar), text.slice(bar + 1)];
}

export function parsePluginOutput(output: string): { text: string; metrics: Metric[] } {
  const [first = "", ...others] = output.trim().split(/\r?\n/);
  const [summary, data] = atBar(first);
  const [details, moreData] = atBar(others.join("\n"));
  const lines = [data, ...moreData.split("\n")].map((line) => line.replaceAll(/\s+/g, " "));
  return { text: `${summary.trim()}\n${details}`.trim(), metrics: lines.flatMap(metricsIn) };
}
