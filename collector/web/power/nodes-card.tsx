import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { PoolJson } from "../../pools/routes.ts";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { grouped, MOST_GROUPS, NodeNames } from "./node-groups.tsx";

const SEARCH_FROM = 12;

export function NodesCard({ pool }: { pool: PoolJson }): JSX.Element {
  const search = useSignal("");
  const nodes = pool.nodes
    .filter(({ name }) => name.toLowerCase().includes(search.value.trim().toLowerCase()))
    .sort((a, b) => Number(a.state === "off") - Number(b.state === "off"));
  const groups = grouped(nodes, ({ state, reason }) => `${state} ${reason}`);
  const finder = (
    <input
      class="power-find"
      type="search"
      aria-label="Find a node"
      placeholder="Find a node"
      onInput={(event) => (search.value = event.currentTarget.value)}
    />
  );
  return (
    <Card title="Why each node is on or off" aside={pool.nodes.length > SEARCH_FROM && finder}>
      <ul class="power-rows" tabIndex={0} aria-label="Nodes by reason">
        {groups.slice(0, MOST_GROUPS).map(([key, group]) => (
          <li key={key} data-code={group[0]!.code}>
            <Badge word={group[0]!.state ?? "absent"} />
            <div>
              <NodeNames names={group.map(({ name }) => name)} />
              <small>{group[0]!.reason}</small>
            </div>
          </li>
        ))}
      </ul>
      {groups.length > MOST_GROUPS && (
        <p class="power-foot muted">And {groups.length - MOST_GROUPS} more reasons; find a node to see its own.</p>
      )}
    </Card>
  );
}
