import type { JSX } from "preact";
import type { FactValue } from "../../../shared/facts/fact.ts";
import { formatValue } from "../format.ts";

/** A percentage as a number and a bar. A missing one has no bar, since an empty bar would read as zero. */
export function Meter({ value }: { value: FactValue | null | undefined }): JSX.Element {
  return (
    <span class="meter">
      <span>{formatValue(value, "percent")}</span>
      {typeof value === "number" && (
        <span class={`bar ${value >= 90 ? "bad" : value >= 75 ? "warn" : ""}`}>
          <span style={{ width: `${value}%` }} />
        </span>
      )}
    </span>
  );
}
