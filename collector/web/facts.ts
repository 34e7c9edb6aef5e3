import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { FactDescription } from "../../shared/facts/fact.ts";
import { splitFactSpec } from "../api/live/fact-spec.ts";
import { api } from "./api.ts";
import { connections } from "./connection.ts";

export type KnownFact = FactDescription & { probe: string };

export const catalogue = signal<ReadonlyMap<string, KnownFact> | undefined>(undefined);

/** The collector's facts, once they have arrived. A failure is tried again with the next connection. */
export function useCatalogue(): ReadonlyMap<string, KnownFact> | undefined {
  const connection = connections.value;
  useEffect(() => {
    if (catalogue.value || connection === 0) return;
    api<KnownFact[]>("/probe-facts").then(
      (facts) => (catalogue.value ??= new Map(facts.map((fact) => [fact.name, fact]))),
      () => {},
    );
  }, [connection]);
  return catalogue.value;
}

/** What a name in an address stands for. The collector would hang up on one that it does not know. */
export function describeFact(spec: string): KnownFact | undefined {
  const [name, instance] = splitFactSpec(spec);
  const fact = catalogue.value?.get(name);
  return spec.length <= 256 && (instance === undefined || fact?.param) ? fact : undefined;
}
