import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { DomainJson } from "../../tree/routes.ts";
import { askSilence } from "../act/ask-silence.tsx";
import { api } from "../api.ts";
import { formatNumber, formatValue, MISSING } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { SelectField } from "../parts/field.tsx";
import { NodeLink } from "../parts/node-link.tsx";
import { Table, type TableColumn } from "../parts/table.tsx";
import { toast } from "../parts/toast.tsx";
import { href, param } from "../route.ts";
import { may } from "../session.ts";
import { exactly } from "./filter.ts";
import { NodeLinks, useDomains } from "./group-heading.tsx";

function Handover({
  domain: { cell, aggregator, successors },
  close,
}: {
  domain: DomainJson;
  close: () => void;
}): JSX.Element {
  const to = useSignal(successors[0]!);
  const handOver = async (): Promise<void> => {
    const after = await api<DomainJson>("/handover", { body: { domain: cell, to: to.value } });
    toast(`${after.aggregator} is the aggregator of ${cell}.`);
  };
  return (
    <Dialog title={`Hand over ${cell}?`} submit="Hand over" onSubmit={handOver} onClose={close}>
      <p>{aggregator} becomes a member, and the domain's nodes send through the new aggregator.</p>
      <SelectField label="To" value={to} options={Object.fromEntries(successors.map((name) => [name, name]))} />
    </Dialog>
  );
}

function Controls({ domain }: { domain: DomainJson }): JSX.Element {
  return (
    <>
      <a class="link" href={href(["timeline"], { show: "elections", search: domain.cell })}>
        Elections
      </a>
      {may("operate") && (
        <>
          <Button
            small
            disabled={domain.successors.length === 0}
            onClick={() => openDialog((close) => <Handover domain={domain} close={close} />)}
          >
            Hand over
          </Button>
          <Button small onClick={() => askSilence({ domain: domain.domain })}>
            Silence
          </Button>
        </>
      )}
    </>
  );
}

const columns: TableColumn<DomainJson>[] = [
  {
    title: "Domain",
    cell: ({ domain, cell }) => (
      <a class="node-link" href={href([], { search: exactly("domain", domain) })}>
        {cell}
      </a>
    ),
  },
  {
    title: "Aggregator",
    cell: ({ aggregator }) => (aggregator ? <NodeLink name={aggregator} /> : <Badge word="none" tone="warn" />),
  },
  {
    title: "Successors, in order",
    cell: ({ successors }) => (successors.length > 0 ? <NodeLinks names={successors} /> : MISSING),
  },
  { title: "Nodes", kind: "number", cell: ({ nodes }) => formatNumber(nodes) },
  { title: "Epoch", kind: "number", cell: ({ epoch }) => formatValue(epoch) },
  { title: "Controls", kind: "buttons", cell: (domain) => <Controls domain={domain} /> },
];

export function Domains(): JSX.Element {
  const search = (param("search") ?? "").toLowerCase().replace("domain=", "").replaceAll('"', "").trim();
  const rows = useDomains(true)?.filter(({ cell, aggregator, successors }) =>
    [cell, aggregator, ...successors].join(" ").toLowerCase().includes(search),
  );
  return (
    <div class="card">
      <Table label="Domains" columns={columns} rows={rows} keyOf={({ cell }) => cell} whenEmpty="No domain matches." />
    </div>
  );
}
