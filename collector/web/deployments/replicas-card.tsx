import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { DeploymentDetailJson } from "../../deployments/json.ts";
import { counted, formatValue, MISSING } from "../format.ts";
import { Card } from "../parts/card.tsx";
import { NodeLink } from "../parts/node-link.tsx";
import { Table, type TableColumn } from "../parts/table.tsx";
import { StateBadge } from "./state-badge.tsx";

const MOST_SHOWN = 100;
const SEARCH_FROM = 12;

type Replica = DeploymentDetailJson["replicas"][number];

const columns: TableColumn<Replica>[] = [
  { title: "Node", cell: ({ node }) => <NodeLink name={node} /> },
  { title: "Unit", cell: ({ unit }) => unit.replace(/\.service$/, "") },
  {
    title: "State",
    cell: ({ state, detail }) => (
      <>
        <StateBadge state={state} />
        {detail && <small class="deployment-detail">{detail}</small>}
      </>
    ),
  },
  { title: "Cores", kind: "number", cell: ({ use }) => use.cpu?.toFixed(3) ?? MISSING },
  { title: "Memory", kind: "number", cell: ({ use }) => formatValue(use.memory, "bytes") },
];

export function ReplicasCard({ replicas }: Pick<DeploymentDetailJson, "replicas">): JSX.Element {
  const search = useSignal("");
  const wanted = search.value.trim().toLowerCase();
  const found = replicas
    .filter(({ node, unit, state }) => `${node} ${unit} ${state}`.toLowerCase().includes(wanted))
    .sort((a, b) => Number(a.state === "ready") - Number(b.state === "ready"));
  const finder = (
    <input
      type="search"
      aria-label="Find a replica"
      placeholder="Find a replica"
      onInput={(event) => (search.value = event.currentTarget.value)}
    />
  );
  return (
    <Card title="Replicas" aside={(replicas.length > SEARCH_FROM || search.value) && finder}>
      <Table
        label="List of replicas"
        columns={columns}
        rows={found.slice(0, MOST_SHOWN)}
        keyOf={({ node, unit }) => `${node} ${unit}`}
        whenEmpty={wanted ? "No replica matches." : "It has no replicas."}
      />
      {found.length > MOST_SHOWN && <p class="empty">And {counted(found.length - MOST_SHOWN, "more replica")}.</p>}
    </Card>
  );
}
