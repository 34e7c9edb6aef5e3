import type { Reading, Readings } from "../../collector/api/live/protocol.ts";
import type { AlertJson } from "../../collector/alerts/alert-json.ts";
import type { NodeDetailJson } from "../../collector/fleet/node-json.ts";
import { formatBytes } from "../../collector/web/format.ts";
import { Refusal } from "../../shared/refusal.ts";
import { callCollector, type ClientOptions } from "../client.ts";
import { localTime } from "../local-time.ts";
import { printFields, printJson, printTable } from "../output.ts";
import { instanceOf, valueText } from "./readings.ts";
import { labelsText } from "./table.ts";

type Facts = Readings["facts"];

const readingsOf = (node: string, options: ClientOptions): Promise<Facts> =>
  callCollector(options, "/readings", { query: { node } });

/** Such as `/ 41%, /home 87%`. */
function listed(facts: Facts, name: string): string {
  const each = (reading: Reading): string =>
    [instanceOf(name, reading), valueText(name, reading) ?? "-"].filter(Boolean).join(" ");
  return facts[name]?.map(each).join(", ") ?? "";
}

function printDetail(node: NodeDetailJson, facts: Facts, alerts: readonly AlertJson[]): void {
  const { inventory, offer, health } = node;
  const namesOf = (all: readonly { name: string }[]): string => all.map(({ name }) => name).join(", ");
  const well = health.filter(({ status }) => status === "ok").map(({ probe }) => probe);
  printFields([
    [
      "name",
      `${node.name} (id ${node.id})${node.approved ? "" : ", not approved"}${node.protected ? ", protected" : ""}`,
    ],
    ["state", `${node.state} since ${localTime(node.stateSince)}${node.stateReason && `: ${node.stateReason}`}`],
    ...alerts.map(({ rule, state, message }) => ["alert", `${rule} ${state}: ${message}`] as const),
    ["domain", `${node.domain} (${node.role})`],
    ["labels", labelsText(node)],
    ["addresses", node.addresses.join(", ")],
    ["agent", node.version && `Wakeherd ${node.version}`],
    ["certificate", node.certificateExpires && `until ${localTime(node.certificateExpires)}`],
    ["system", inventory && `${inventory.os.distribution} ${inventory.os.release}, kernel ${inventory.os.kernel}`],
    ["processor", inventory && `${inventory.cpu.model}, ${inventory.cpu.cores} cores`],
    ["memory", inventory && formatBytes(inventory.memoryBytes)],
    ...(inventory?.interfaces ?? []).map(
      ({ name, mac, addresses }) =>
        ["interface", [name, mac, ...addresses.map(({ address }) => address)].join(" ")] as const,
    ),
    ["uptime", listed(facts, "uptime.seconds")],
    ["cpu busy", listed(facts, "cpu.busyPercent")],
    ["load", listed(facts, "load.one")],
    ["memory used", listed(facts, "memory.usedPercent")],
    ["disks used", listed(facts, "filesystem.usedPercent")],
    ["services", listed(facts, "service.state") || namesOf(offer.services)],
    ["checks up", listed(facts, "check.up")],
    ["commands", namesOf(offer.commands)],
    ["probes ok", well.join(", ")],
    ...health
      .filter(({ status }) => status !== "ok")
      .map(({ probe, status, detail }) => ["probe", `${probe}: ${status}${detail && ` (${detail})`}`] as const),
  ]);
}

export async function showNode(name: string, options: ClientOptions): Promise<void> {
  const node = await callCollector<NodeDetailJson>(options, `/nodes/${encodeURIComponent(name)}`);
  const [readings, alerts] = await Promise.all([
    readingsOf(node.name, options),
    callCollector<AlertJson[]>(options, "/alerts", { query: { nodes: node.name } }),
  ]);
  if (options.json) printJson({ ...node, alerts, readings });
  else printDetail(node, readings, alerts);
}

export async function showReadings(node: string, text: string | undefined, options: ClientOptions): Promise<void> {
  const rows = Object.entries(await readingsOf(node, options))
    .filter(([fact]) => fact.toLowerCase().includes(text?.toLowerCase() ?? ""))
    .flatMap(([fact, readings]) => readings.map((reading) => ({ fact, ...reading })));
  if (options.json) return printJson(rows);
  printTable(
    rows,
    { FACT: (row) => row.fact, OF: (row) => instanceOf(row.fact, row), VALUE: (row) => valueText(row.fact, row) },
    `${node} has no fresh reading${text ? ` of a fact with "${text}" in its name` : ""}.`,
  );
}

export const PROCESS_ORDERS = { cpu: "cpuPercent", memory: "memoryBytes" };

export async function showProcesses(
  node: string,
  options: ClientOptions & { sort: keyof typeof PROCESS_ORDERS },
): Promise<void> {
  const facts = await readingsOf(node, options);
  if (Object.keys(facts).length === 0)
    throw new Refusal(`${node} has no fresh readings; see \`wakeherd node show ${node}\``);
  const byName = new Map<string, Record<string, Reading["value"]>>();
  for (const [fact, readings] of Object.entries(facts).filter(([name]) => name.startsWith("process."))) {
    for (const reading of readings) {
      const name = instanceOf(fact, reading);
      if (name !== undefined)
        byName.set(name, { name, ...byName.get(name), [fact.slice("process.".length)]: reading.value });
    }
  }
  const key = PROCESS_ORDERS[options.sort];
  const rows = [...byName.values()].sort((a, b) => Number(b[key] ?? -1) - Number(a[key] ?? -1));
  if (options.json) return printJson(rows);
  const shown = (field: string) => (row: (typeof rows)[number]) =>
    valueText(`process.${field}`, { params: {}, value: row[field] ?? null });
  printTable(
    rows,
    {
      NAME: (row) => row.name,
      PID: (row) => row.pid,
      COUNT: (row) => row.count,
      CPU: shown("cpuPercent"),
      MEMORY: shown("memoryBytes"),
    },
    `${node} reports no processes; its config may leave that probe out.`,
  );
}
