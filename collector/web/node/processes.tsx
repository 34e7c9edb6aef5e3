import type { JSX } from "preact";
import { formatValue } from "../format.ts";
import { Card } from "../parts/card.tsx";
import { Table, type TableColumn } from "../parts/table.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { hrefWith, param } from "../route.ts";
import type { NodeData } from "./node-data.ts";

const MOST_SHOWN = 10;
const kinds = { process: "Processes", processGroup: "Process groups", container: "Containers", unit: "Units" };

export const processFacts = [
  ...Object.keys(kinds).flatMap((kind) => [`${kind}.cpuPercent`, `${kind}.memoryBytes`]),
  "process.count",
  "process.pid",
  "processes.total",
  "processes.zombies",
];

function Consumers({ data, kind }: { data: NodeData; kind: keyof typeof kinds }): JSX.Element | null {
  const [cpu, memory] = [data.current(`${kind}.cpuPercent`), data.current(`${kind}.memoryBytes`)];
  const isMain = kind === "process";
  if (!isMain && memory.size === 0) return null;
  const byMemory = param("by") === "memory";
  const [first, second] = byMemory ? [memory, cpu] : [cpu, memory];
  const lead = (of: typeof cpu, a: string, b: string): number => Number(of.get(b) ?? 0) - Number(of.get(a) ?? 0);
  const names = [...memory.keys()].sort((a, b) => lead(first, a, b) || lead(second, a, b)).slice(0, MOST_SHOWN);
  const [counts, pids] = [data.current(`${kind}.count`), data.current(`${kind}.pid`)];
  const nameCell = (name: string): JSX.Element => (
    <span title={pids.get(name) ? `${name}, whose busiest has the PID ${pids.get(name)}` : name}>
      {name} {Number(counts.get(name)) > 1 && <small>×{counts.get(name)}</small>}
    </span>
  );
  const columns: TableColumn<string>[] = [
    { title: "Name", cell: nameCell },
    { title: "Of a core", kind: "number", cell: (name) => formatValue(cpu.get(name), "percent") },
    { title: "Memory", kind: "number", cell: (name) => formatValue(memory.get(name), "bytes") },
  ];
  const tabs = [
    { title: "CPU", href: hrefWith({ by: "" }), current: !byMemory },
    { title: "Memory", href: hrefWith({ by: "memory" }), current: byMemory },
  ];
  const [total, zombies] = [data.current("processes.total").get(""), data.current("processes.zombies").get("")];
  return (
    <Card title={kinds[kind]} aside={isMain && <Tabs label="Order of processes" tabs={tabs} />}>
      <div class="processes">
        <Table
          label={kinds[kind]}
          columns={columns}
          rows={names}
          keyOf={(name) => name}
          whenEmpty="No current readings."
        />
      </div>
      {isMain && typeof total === "number" && (
        <p class="more muted">
          {formatValue(total)} in all{!!zombies && `, ${formatValue(zombies)} of them zombies`}
        </p>
      )}
    </Card>
  );
}

export function Processes({ data }: { data: NodeData }): JSX.Element {
  return (
    <>
      {(Object.keys(kinds) as (keyof typeof kinds)[]).map((kind) => (
        <Consumers key={kind} data={data} kind={kind} />
      ))}
    </>
  );
}
