import { splitFactSpec, USUAL_FACTS } from "../../collector/api/live/fact-spec.ts";
import type { FleetRow, Reading } from "../../collector/api/live/protocol.ts";
import { formatValue } from "../../collector/web/format.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";
import type { Columns } from "../terminal/table.ts";

const titles = new Map(Object.entries(USUAL_FACTS).map(([short, name]) => [name, short.toUpperCase()]));

export function factTitle(spec: string): string {
  return titles.get(spec) ?? spec;
}

export function unitOf(spec: string): string | undefined {
  return probeFacts.get(splitFactSpec(spec)[0])?.unit;
}

/** Nothing if it is missing. */
export function valueText(spec: string, reading: Reading | undefined): string | undefined {
  return reading && reading.value !== null ? formatValue(reading.value, unitOf(spec)) : undefined;
}

/** Which of a fact's instances a reading is of, such as `/home`. */
export function instanceOf(name: string, { params }: Reading): string | undefined {
  return params[probeFacts.get(name)?.param ?? ""];
}

/** A node's worst instance of each fact. It is named where the nodes' differ. */
export function factColumns(specs: readonly string[], rows: readonly FleetRow[]): Columns<FleetRow> {
  const columnOf = (spec: string): Columns<FleetRow>[string] => {
    const whichOf = ({ facts }: FleetRow): string | undefined => facts[spec] && instanceOf(spec, facts[spec]);
    const differ = new Set(rows.flatMap((row) => whichOf(row) ?? [])).size > 1;
    return (row) => {
      const text = valueText(spec, row.facts[spec]);
      return text && differ ? `${text} ${whichOf(row)}` : text;
    };
  };
  return Object.fromEntries(specs.map((spec) => [factTitle(spec), columnOf(spec)]));
}
