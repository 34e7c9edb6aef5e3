// A CSV or a rule test gives facts themselves, not a probe's raw series. They are dressed as samples here, so that they
// pass through the same evaluator as live ones.
import { probeFacts } from "../../shared/facts/catalogue.ts";
import type { Fact, FactValue } from "../../shared/facts/fact.ts";
import type { NodeState } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { UNHEARD, type Evaluator } from "../../shared/rules/evaluator.ts";
import { ruleFacts, type RuleFact, type RuleNode } from "../../shared/rules/facts.ts";
import { unknownFact } from "../../shared/rules/schema.ts";
import type { Sample } from "../../shared/series.ts";
import type { Binder } from "../../shared/rules/wiring.ts";

const STATE_FACT = "node.state";

export interface GivenFact {
  fact: string;
  instance: string | undefined;
}

const factsByLowerName = new Map([...ruleFacts.keys()].map((name) => [name.toLowerCase(), name]));

/** Reads `cpu.busyPercent`, `filesystem.usedPercent[/home]` or `filesystem.usedPercent{mount="/home"}`. */
export function parseGivenFact(text: string): GivenFact {
  const [, written = text, inside] = /^([\w.]+) ?(?:[[({](.*)[\])}])?$/s.exec(text.trim()) ?? [];
  const fact = factsByLowerName.get(written.toLowerCase());
  if (fact === undefined) throw new Refusal(unknownFact(written));
  if (fact !== STATE_FACT && !probeFacts.has(fact)) throw new Refusal(`${fact} is worked out, and cannot be given`);
  const { param } = ruleFacts.get(fact)!;
  if (inside !== undefined && !param) throw new Refusal(`a node has one ${fact}; remove what follows the name`);
  return { fact, instance: inside?.replace(new RegExp(`^${param}=`), "").replace(/^"(.*)"$/s, "$1") };
}

/** What a fact's values look like, for a message. */
export function expectedOf({ type, values }: RuleFact): string {
  return values ? `one of ${values.join(", ")}` : type === "boolean" ? "true or false" : "a number";
}

function decode({ type, values }: Fact, code: number): FactValue | undefined {
  if (Number.isNaN(code)) return undefined;
  return type === "number" ? code : type === "boolean" ? code === 1 : values?.[code];
}

export const bindGiven: Binder = (fact, layout) =>
  layout.series.flatMap(({ name, labels = {} }, index) =>
    name === fact.name ? { params: labels, read: ({ values }: Sample) => decode(fact, values[index]!) } : [],
  );

export function keyOf({ fact, instance = "" }: GivenFact): string {
  return `${fact} ${instance}`;
}

/** A node whose facts keep whatever value they were last given. */
export class GivenNode {
  readonly node: RuleNode & { state: NodeState };
  readonly #samples: Sample[] = [];
  readonly #cells = new Map<string, { values: Float64Array; index: number }>();
  #playedState: NodeState | undefined;

  constructor(about: Pick<RuleNode, "id" | "name"> & Partial<RuleNode>, given: readonly GivenFact[], periodMs: number) {
    const byProbe = new Map<string, Map<string, GivenFact>>();
    for (const each of given) {
      const probe = probeFacts.get(each.fact)?.probe;
      if (probe) byProbe.set(probe, (byProbe.get(probe) ?? new Map<string, GivenFact>()).set(keyOf(each), each));
    }
    for (const [probe, facts] of byProbe) {
      const values = new Float64Array(facts.size).fill(NaN);
      const series = [...facts].map(([key, { fact, instance = "" }], index) => {
        this.#cells.set(key, { values, index });
        const { param } = probeFacts.get(fact)!;
        return { name: fact, labels: param ? { [param]: instance } : {} };
      });
      this.#samples.push({ layout: { probe, periodMs, series }, values, deltas: values, elapsedMs: 0 });
    }
    const health = ["agent", ...byProbe.keys()].map((probe) => ({ probe, status: "ok" as const, detail: "" }));
    const offer = { services: [], checks: [], commands: [], reboot: false };
    const usual = { domain: "default", labels: {}, approved: true, addresses: [], offer, inventory: undefined };
    this.node = { state: "up", role: "member", ...usual, health, ...about };
  }

  /** `undefined` is a missing reading. */
  set(given: GivenFact, value: FactValue | undefined): void {
    const cell = this.#cells.get(keyOf(given));
    if (!cell) this.node.state = (value ?? "unknown") as NodeState;
    else if (typeof value === "string") cell.values[cell.index] = probeFacts.get(given.fact)!.values!.indexOf(value);
    else cell.values[cell.index] = Number(value);
  }

  get(given: GivenFact): FactValue | undefined {
    const cell = this.#cells.get(keyOf(given));
    return cell && decode(probeFacts.get(given.fact)!, cell.values[cell.index]!);
  }

  /** Sends the present values, as the samples of one moment. */
  play(evaluator: Evaluator, now: number, elapsedMs: number): void {
    const { node } = this;
    if (this.#playedState === undefined) evaluator.update(node, now);
    for (const sample of this.#samples) sample.elapsedMs = elapsedMs;
    if (!UNHEARD.has(node.state)) evaluator.observe(node.id, this.#samples, now);
    if (node.state !== this.#playedState) evaluator.update(node, now);
    this.#playedState = node.state;
  }
}
