import type { JSX } from "preact";
import { NODE_STATES, type NodeState } from "../../../shared/node.ts";
import { summary } from "../connection.ts";
import { counted, formatNumber } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { hrefWith, replaceUrl, route } from "../route.ts";
import { EmptyFleet } from "./empty-fleet.tsx";
import { FleetTable } from "./fleet-table.tsx";

export function FleetPage(): JSX.Element | null {
  if (!summary.value) return null;
  const { nodes } = summary.value;
  const total = Object.values(nodes).reduce((sum, count) => sum + count, 0);
  if (total === 0) return <EmptyFleet />;
  const { params } = route.value;
  const state = NODE_STATES.find((each) => each === params.get("state"));
  const search = (params.get("search") ?? "").slice(0, 256);
  const filter = (each: NodeState): JSX.Element => (
    <a key={each} class="chip" href={hrefWith({ state: each === state ? "" : each })} aria-current={each === state}>
      <strong>{formatNumber(nodes[each] ?? 0)}</strong> <Badge word={each} />
    </a>
  );
  return (
    <>
      <div class="heading">
        <h1>{counted(total, "node")}</h1>
        <div class="chips" role="group" aria-label="Filter by state">
          {NODE_STATES.filter((each) => nodes[each] || each === state).map(filter)}
        </div>
        <input
          type="search"
          aria-label="Search nodes"
          placeholder="Name, domain, label or lab[01-30]"
          maxLength={256}
          value={search}
          onInput={({ currentTarget }) => replaceUrl(hrefWith({ search: currentTarget.value }))}
        />
      </div>
      <FleetTable search={search} state={state} />
    </>
  );
}
