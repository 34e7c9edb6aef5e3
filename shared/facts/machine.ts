import type { Fact } from "./fact.ts";

export const machineFacts: readonly Fact[] = [];
