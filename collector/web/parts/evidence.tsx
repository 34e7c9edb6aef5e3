import type { JSX } from "preact";
import type { Evidence } from "../../../shared/alert.ts";
import { formatLabels, formatValue } from "../format.ts";

/** The values that a verdict rests on, under the names that rules use. */
export function EvidenceList({ facts }: { facts: readonly Evidence[] }): JSX.Element {
  return (
    <>
      {facts.map(({ fact, params, value }, index) => (
        <code key={index} class="evidence">
          {`${fact} ${formatLabels(params)}`.trim()} <strong>{value === null ? "missing" : formatValue(value)}</strong>
        </code>
      ))}
    </>
  );
}
