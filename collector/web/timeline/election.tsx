import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { ElectionExcerpt } from "../../api/live/view-routes.ts";
import { counted, formatValue } from "../format.ts";
import { NodeLink } from "../parts/node-link.tsx";

function Candidates({ detail }: { detail: ElectionExcerpt }): JSX.Element {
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

export function Election({ detail }: { detail: ElectionExcerpt }): JSX.Element {
  const isOpen = useSignal(false);
  return (
    <details class="figures" open={isOpen.value} onToggle={(event) => (isOpen.value = event.currentTarget.open)}>
      <summary>
        {counted(detail.candidateCount, "candidate")}
        {detail.candidateCount > detail.candidates.length && `, the first ${detail.candidates.length} shown`}
      </summary>
      {isOpen.value && <Candidates detail={detail} />}
    </details>
  );
}
