import type { RuleNode } from "./facts.ts";
import { bandOf, Judge } from "./judge.ts";
import type { Grouping, GroupInput } from "./rule.ts";
import type { Subject } from "./subject.ts";
import { ABSENT, type Reading, type Verdict } from "./verdict.ts";
import type { LoadedRule } from "./wiring.ts";

const LEAST_COVER = 2 / 3;
/** A node in one of these states is known to have no readings, which is not the same as their being lost. */
const AWAY = new Set(["down", "stopping", "off", "waking"]);
const EVERY_MEMBER: Verdict = { holds: true, clears: false };

export interface Member extends Pick<Subject, "read"> {
  readonly node: RuleNode;
}

interface Tally {
  /** The members that meet the condition, that do not, and of which it is not known. */
  met: number;
  unmet: number;
  unknown: number;
  sum: number;
}

interface Census {
  readonly input: GroupInput;
  readonly where: Judge | undefined;
  /** What the rule compares the result with, or nothing if that is another fact. */
  readonly constants: readonly number[] | undefined;
  readonly members: Set<Member>;
  values: Map<string, number | undefined>;
}

/** The name of a node's group, if it is in one. */
export function groupOf(grouping: Grouping, node: Pick<RuleNode, "domain" | "labels">): string | undefined {
  if (grouping.by !== "label") return grouping.by === "domain" ? node.domain : "";
  return Object.hasOwn(node.labels, grouping.label) ? node.labels[grouping.label] : undefined;
}

/** A count or share has a value only if the members without data could not carry it across a constant of the rule. */
function valueOf({ input, constants }: Census, { met, unmet, unknown, sum }: Tally): number | undefined {
  if (input.measure === "mean") return met > 0 && met >= LEAST_COVER * (met + unknown) ? sum / met : undefined;
  const size = met + unmet + unknown;
  if (input.measure === "percent" && size === 0) return undefined;
  const [least, most] = [met, met + unknown].map((count) => (input.measure === "count" ? count : (100 * count) / size));
  return least === most || (constants && bandOf(constants, least!) === bandOf(constants, most!)) ? least : undefined;
}

/** The counts, shares and means that rules read. */
export class Groups {
  #censuses = new Map<GroupInput, Census>();

  setRules(rules: readonly LoadedRule[]): void {
    this.#censuses = new Map();
    for (const { rule, judge } of rules) {
      for (const [index, input] of rule.inputs.entries()) {
        if (input.kind !== "group") continue;
        const constants = judge.pairs.some((pair) => pair.includes(index)) ? undefined : judge.constants[index];
        const where = input.where && new Judge(input.where);
        this.#censuses.set(input, { input, where, constants, members: new Set(), values: new Map() });
      }
    }
  }

  get isEmpty(): boolean {
    return this.#censuses.size === 0;
  }

  /** Makes a node count towards just these inputs. */
  enrol(member: Member, inputs: readonly GroupInput[]): void {
    for (const { members } of this.#censuses.values()) members.delete(member);
    for (const input of inputs) this.#censuses.get(input)!.members.add(member);
  }

  valueFor(input: GroupInput, node: Pick<RuleNode, "domain" | "labels">): Reading {
    const group = groupOf(input.grouping, node);
    const values = this.#censuses.get(input)?.values;
    return group === undefined ? ABSENT : values?.get(group);
  }

  /** Counts every group afresh. It returns a promise only if it has to wait for the engine. */
  count(now: number): Promise<unknown> | undefined {
    const waiting = [...this.#censuses.values()].flatMap((census) => this.#count(census, now) ?? []);
    return waiting.length > 0 ? Promise.all(waiting) : undefined;
  }

  #count(census: Census, now: number): Promise<void> | undefined {
    const { input, where } = census;
    // Any node can enrol copies of itself, and must not outvote the others with them.
    const voters = [...census.members].filter(({ node }) => node.approved);
    const rows = voters.map((member) => {
      const readings = input.where?.inputs.map((each) => member.read(each, "", now)) ?? [];
      const verdict = where?.verdict(readings.map((reading) => (reading === ABSENT ? undefined : reading)));
      const value = input.of ? member.read(input.of, "", now) : 0;
      const isInDoubt = (readings.includes(undefined) || value === undefined) && !AWAY.has(member.node.state);
      return { group: groupOf(input.grouping, member.node), verdict: verdict ?? EVERY_MEMBER, value, isInDoubt };
    });
    const finish = (verdicts: readonly Verdict[]): void => {
      const tallies = new Map<string, Tally>();
      for (const [index, { group, value, isInDoubt }] of rows.entries()) {
        if (group === undefined) continue;
        let tally = tallies.get(group);
        if (!tally) tallies.set(group, (tally = { met: 0, unmet: 0, unknown: 0, sum: 0 }));
        const { holds } = verdicts[index]!;
        if (holds === false) tally.unmet++;
        else if (holds === true && typeof value === "number") {
          tally.met++;
          tally.sum += value;
        } else if (isInDoubt) tally.unknown++;
      }
      census.values = new Map(Array.from(tallies, ([group, tally]) => [group, valueOf(census, tally)]));
    };
    const verdicts = rows.map(({ verdict }) => verdict);
    if (verdicts.some((verdict) => verdict instanceof Promise)) {
      return Promise.all(verdicts.map(async (verdict) => verdict)).then(finish);
    }
    finish(verdicts as Verdict[]);
    return undefined;
  }
}
