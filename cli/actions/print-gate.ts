import type { GateJson, SilenceJson } from "../../collector/actions/gate-routes.ts";
import type { ClientOptions } from "../client.ts";
import { printJson, printLine } from "../output.ts";
import { someNames } from "./print.ts";

export function silenceLine({ id, nodes, domain, labels = {}, rule, until, by, reason }: SilenceJson): string {
  const scope = [
    nodes && someNames(nodes),
    domain && `domain ${domain}`,
    ...Object.entries(labels).map(([key, value]) => `${key}=${value}`),
    rule && `rule ${rule}`,
  ].filter(Boolean);
  return `Silence ${id} by ${by} covers ${scope.join(", ") || "everything"} until ${until}${reason && `: ${reason}`}`;
}

export function printGate(gate: GateJson, { json }: ClientOptions): void {
  if (json) return printJson(gate);
  const { pause } = gate;
  const holds = [
    gate.dryRun && "Dry run: the config lets no action be carried out",
    pause && `Paused by ${pause.by} until ${pause.until ?? "`wakeherd resume`"}${pause.reason && `: ${pause.reason}`}`,
    ...gate.storms.map(({ reason, until }) => `Storm brake: ${reason}${until ? `, until ${until}` : ""}`),
    ...gate.silences.map(silenceLine),
    ...gate.maintenance.map(({ name, open, end }) => open && `Maintenance window "${name}" is open until ${end}`),
  ].filter((line) => typeof line === "string");
  for (const line of holds.length > 0 ? holds : ["No pause, storm, silence or maintenance window holds actions back"]) {
    printLine(line);
  }
  for (const { name, open, start, end } of gate.maintenance) {
    if (!open) printLine(`Maintenance window "${name}" is next open from ${start} to ${end}`);
  }
  for (const { name, members, available, keep, inFlight } of gate.budgets) {
    const state = `${available} of ${members} available, ${keep} must stay, ${inFlight} in flight`;
    printLine(`Budget "${name}": ${members > 0 ? state : "it covers no node; check its select and service"}`);
  }
  printLine(
    `Actions: ${gate.inFlight} in flight (at most ${gate.concurrency}), ${gate.waiting} waiting, ${gate.proposed} proposed`,
  );
}
