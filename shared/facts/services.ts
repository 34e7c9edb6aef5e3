import type { Fact } from "./fact.ts";

export const serviceFacts: readonly Fact[] = [];
