import type { Rehearsal } from "../../collector/actions/rehearsal.ts";
import type { Offer } from "../../shared/node.ts";
import type { Evaluator } from "../../shared/rules/evaluator.ts";
import { GivenNode, keyOf, type GivenFact } from "./given.ts";
import type { RuleTest, Setting } from "./test-file.ts";
import type { NodeSpec } from "./test-schema.ts";

interface Ramp {
  given: GivenFact;
  start: number;
  from: number;
  to: number;
  over: number;
}

function offerOf({ services = [], commands = [], reboot = false, checks }: NodeSpec): Offer {
  return {
    services: services.map((name) => ({ name, startTimeMs: 0, dependsOn: [] })),
    checks: Object.entries(checks).map(([name, service]) => ({ name, service })),
    commands: commands.map((name) => ({ name, timeoutMs: 0 })),
    reboot,
  };
}

/** A node of a rule test, which shows the same facts to the rules and to the gate. */
export class TestNode {
  readonly name: string;
  readonly #given: GivenNode;
  readonly #gate: Rehearsal;
  readonly #ramps = new Map<string, Ramp>();

  constructor(id: number, name: string, spec: NodeSpec, test: RuleTest, gate: Rehearsal) {
    const { domain, labels, approved, hostsCollector } = spec;
    const about = { id, name, domain, labels, approved };
    const offer = offerOf(spec);
    const facts = test.steps.flatMap(({ nodes, settings }) => ((nodes?.has(name) ?? true) ? settings : []));
    const isRestricted = (spec.services ?? spec.commands ?? spec.reboot) !== undefined;
    this.name = name;
    this.#given = new GivenNode({ ...about, offer }, facts, test.every);
    this.#gate = gate;
    gate.setNode({ ...about, hostsCollector, protected: spec.protected, ...(isRestricted && { offer }) });
  }

  apply(setting: Setting, now: number): void {
    const { value, fact, instance = "" } = setting;
    this.#ramps.delete(keyOf(setting));
    if (typeof value === "object" && value !== null) {
      const from = this.#given.get(setting);
      this.#ramps.set(keyOf(setting), { ...value, given: setting, start: now, from: Number(from) });
      return;
    }
    this.#given.set(setting, value ?? undefined);
    const { id, name, state } = this.#given.node;
    if (fact === "node.state") this.#gate.setNode({ id, name, state });
    if (!fact.startsWith("service.")) return;
    const [up, serviceState] = ["service.up", "service.state"].map((each) => this.#given.get({ fact: each, instance }));
    this.#gate.setService(id, instance, { up: up as boolean | undefined, state: serviceState as string | undefined });
  }

  play(evaluator: Evaluator, now: number, elapsedMs: number): void {
    for (const { given, start, from, to, over } of this.#ramps.values()) {
      const value = now - start >= over ? to : from + ((to - from) * (now - start)) / over;
      this.#given.set(given, Number.isNaN(value) ? undefined : value);
    }
    this.#given.play(evaluator, now, elapsedMs);
  }
}
