import type { Fact } from "./fact.ts";
import { factsOf, level, perSecond } from "./machine/derive.ts";

export const REPLICAS_PROBE = "replicas";

export const replicaFacts: readonly Fact[] = factsOf(REPLICAS_PROBE, "unit", [
  ["replica.cpuPercent", "percent", "CPU of a deployment's ready replica; 100 is one core", perSecond("cpu_ms", 0.1)],
  ["replica.memoryBytes", "bytes", "Its memory, without the file cache that is not in use", level("memory_kb", 1024)],
]);
