// The page imports this file too, so it imports only types.
import type { DeploymentDetailJson, DeploymentJson } from "./json.ts";

/** Such as `0.25 cores, 512 MiB`; empty if it has neither. */
export function sizeText({ cpu, memory }: DeploymentJson["requests"]): string {
  const cores = cpu !== null && `${Number(cpu.toFixed(3))} ${cpu === 1 ? "core" : "cores"}`;
  return [cores, memory !== null && `${Math.round(memory / 1024 ** 2)} MiB`].filter(Boolean).join(", ");
}

export function countText({ fixedBy, scale }: DeploymentJson): string {
  if (fixedBy !== null) return `set by ${fixedBy}`;
  return scale ? `scales from ${scale.min} to ${scale.max}` : "fixed";
}

export function changeText({ kind, from, to }: DeploymentDetailJson["decisions"][number]): string {
  if (kind !== "scale") return kind === "backoff" ? "back off" : kind;
  return from === to ? `stay at ${to}` : `${from} → ${to}`;
}
