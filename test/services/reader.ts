import type { Probe } from "../../agent/probes/probe.ts";
import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import type { FactValue } from "../../shared/facts/fact.ts";

export type Facts = Record<string, Record<string, FactValue | undefined>>;

/**
 * Reads probes once, and then only when they say that something changed, as an agent would between its ticks.
 * Gives facts by the name of the service or check, such as `facts.nginx.state`, and every state that was sent.
 */
export async function readOnPush(probes: readonly Probe[]) {
  const facts: Facts = {};
  const sent: Record<string, (FactValue | undefined)[]> = {};
  const failures: Record<string, string | undefined> = {};
  const read = async (probe: Probe) => {
    const { layout, values, failure } = await probe.read();
    failures[probe.name] = failure;
    for (const fact of probeFacts.values()) {
      for (const instance of instancesOf(fact, layout)) {
        const name = instance.params.name!;
        const value = instance.read({ layout, values, deltas: values, elapsedMs: 0 });
        (facts[name] ??= {})[fact.name.split(".")[1]!] = value;
        if (fact.name === "service.state" && (sent[name] ??= []).at(-1) !== value) sent[name].push(value);
      }
    }
  };
  const tick = () => Promise.all(probes.map(read));
  for (const probe of probes) probe.watch?.(() => void read(probe));
  await tick();
  return { facts, sent, failures, tick };
}
