import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { ElectionDetail } from "../../tree/appointments.ts";
import { counted, formatValue } from "../format.ts";
import { NodeLink } from "../parts/node-link.tsx";

function Candidates({ detail }: { detail: ElectionDetail }): JSX.Element {
  return (
    <table>
      <thead>
        <tr>
          {["Node", "Forecast load per core", "α", "Mean squared error", "Result"].map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {detail.candidates.map(({ node, forecast, alpha, mse, leftOut }) => (
          <tr key={node} data-candidate={node}>
            <td>
              <NodeLink name={node} />
            </td>
            <td>{formatValue(forecast)}</td>
            <td>{formatValue(alpha)}</td>
            <td>{formatValue(mse)}</td>
            <td>{node === detail.aggregator ? <strong>chosen</strong> : leftOut && `left out: ${leftOut}`}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A domain can have many candidates, so their table is built only while it is open. */
export function Election({ detail, startsOpen }: { detail: ElectionDetail; startsOpen: boolean }): JSX.Element {
  const isOpen = useSignal(startsOpen);
  return (
    <details class="figures" open={isOpen.value} onToggle={(event) => (isOpen.value = event.currentTarget.open)}>
      <summary>{counted(detail.candidates.length, "candidate")}</summary>
      {isOpen.value && <Candidates detail={detail} />}
    </details>
  );
}
