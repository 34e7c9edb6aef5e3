import { foldHostRange } from "../../shared/fold-host-range.ts";
import type { HostResult, Rollout } from "./rollout.ts";

export interface RolloutJson {
  hosts: HostResult[];
  up: number;
  /** A host range of all that are not up. */
  retry: string | null;
}

export function rolloutJson(hosts: HostResult[]): RolloutJson {
  const rest = hosts.filter(({ outcome }) => outcome !== "up").map(({ host }) => host);
  return { hosts, up: hosts.length - rest.length, retry: rest.length > 0 ? foldHostRange(rest) : null };
}

export function hostLine({ host, outcome, node, reason }: HostResult): string {
  return `${host} ${outcome}${node && node !== host ? ` as ${node}` : ""}${reason ? `: ${reason}` : ""}`;
}

export function progressLine({ results, busy }: Rollout, done: number): string {
  const counts = new Map<string, number>();
  for (const step of busy.values()) counts.set(step, (counts.get(step) ?? 0) + 1);
  return [`${done} of ${results.length} done`, ...[...counts].map(([step, count]) => `${count} ${step}`)].join(", ");
}

/** Hosts that fared alike share a line, so that a switched-off room is one line and not thirty. */
export function summaryLines({ hosts, up, retry }: RolloutJson): string[] {
  const alike = new Map<string, string[]>();
  for (const { host, outcome, reason } of hosts) {
    if (outcome === "up" && !reason) continue;
    const words = reason
      ?.split(" ")
      .map((word) => (word === host || word === `${host}:` ? word.replace(host, "HOST") : word));
    const fate = words ? `${outcome}: ${words.join(" ")}` : outcome;
    alike
      .set(fate, alike.get(fate) ?? [])
      .get(fate)!
      .push(host);
  }
  return [
    `${up} of ${hosts.length} up.`,
    ...[...alike].map(([fate, names]) => `  ${foldHostRange(names)} ${fate}`),
    ...(retry ? [`To try the rest again, roll out to '${retry}'`] : []),
  ];
}
