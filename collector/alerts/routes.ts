import * as z from "zod";
import { LEVELS } from "../../shared/alert.ts";
import { duration } from "../../shared/config/fields.ts";
import { FileRefusal, JsonFile, type Fault } from "../../shared/config/json-file.ts";
import { Refusal } from "../../shared/refusal.ts";
import { compileRules, nameClashes } from "../../shared/rules/compile.ts";
import type { Evaluator } from "../../shared/rules/evaluator.ts";
import { explain, type Explanation } from "../../shared/rules/explain.ts";
import { formatFact } from "../../shared/rules/message.ts";
import type { NodeSubject } from "../../shared/rules/node-subject.ts";
import { EVERY_INSTANCE, type Rule } from "../../shared/rules/rule.ts";
import { selects } from "../../shared/selector.ts";
import { suggest } from "../../shared/suggest.ts";
import { bodyOf, newRoutes, queryOf, type Routes } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { alertJson } from "./alert-json.ts";
import type { PastSamples } from "./past.ts";
import { replayHistory } from "./replay-history.ts";
import type { RuleFolder } from "./rule-folder.ts";

export interface RulesJson {
  rules: (Pick<Rule, "name" | "level" | "description" | "local" | "forMs"> & {
    file: string;
    nodes: number;
    /** The facts that name an instance which none of its nodes has, as after a slip in a service's name. */
    unmatched: string[];
  })[];
  faults: Fault[];
}

export interface ExplanationJson {
  rule: string;
  node: string;
  /** Why the rule is not judged for this node at all, if it is not. */
  skipped: string | null;
  instances: Explanation[];
}

const STATE_ORDER = ["firing", "unknown", "pending"];

const alertsQuery = z.object({ nodes: z.string().optional(), all: z.stringbool().default(false) });
const explainQuery = z.object({ rule: z.string(), node: z.string() });
const replayBody = z.strictObject({
  rule: z.string().optional(),
  files: z.array(z.strictObject({ name: z.string(), text: z.string() })).default([]),
  nodes: z.string().optional(),
  since: duration.prefault("1d"),
  until: duration.prefault("0s"),
});

function ruleNamed(folder: RuleFolder, name: string): Rule {
  const rules = folder.rules.map(({ rule }) => rule);
  const rule = rules.find((each) => each.name === name);
  if (rule) return rule;
  throw new Refusal(
    `no loaded rule is named "${name}"${suggest(
      name,
      rules.map((each) => each.name),
    )}`,
  );
}

function rulesIn(files: readonly { name: string; text: string }[]): Rule[] {
  const owners = new Map<string, string>();
  return files.flatMap(({ name, text }) => {
    const rules = compileRules(new JsonFile(name, text), name);
    const clashes = nameClashes(rules, name, owners);
    if (clashes.length > 0) throw new FileRefusal(clashes);
    return rules.map(({ rule }) => rule);
  });
}

function unmatched({ inputs }: Rule, nodes: readonly NodeSubject[]): string[] {
  if (!nodes.some(({ feeds }) => feeds.length > 0)) return [];
  return inputs.flatMap((input) => {
    if (input.kind !== "probe" || !input.instance || input.instance === EVERY_INSTANCE) return [];
    return nodes.some((node) => node.has(input, input.instance!)) ? [] : formatFact(input);
  });
}

async function explainFor(evaluator: Evaluator, rule: Rule, node: FleetNode): Promise<ExplanationJson> {
  await evaluator.settling;
  const subject = selects(rule.select, node) ? evaluator.subjectFor(rule, node.id) : null;
  const instances = subject ? await explain(rule, subject, performance.now()) : [];
  const skipped =
    subject === null
      ? `its "select" does not match the node`
      : !subject
        ? "the node lacks the label that the rule groups by"
        : `the node has reported no "${rule.param}" for its facts`;
  return { rule: rule.name, node: node.name, skipped: instances.length > 0 ? null : skipped, instances };
}

export function ruleRoutes(core: Core, folder: RuleFolder, evaluator: Evaluator, history: PastSamples): Routes {
  const { fleet } = core;
  return newRoutes()
    .get("/alerts", (context) => {
      const { nodes, all } = queryOf(context, alertsQuery);
      const ids =
        nodes === undefined ? undefined : new Set<number | undefined>(fleet.inRange(nodes).map(({ id }) => id));
      const alerts = [...core.alerts.all()]
        .filter(({ level, node }) => (all || level !== "monitor") && (ids?.has(node) ?? true))
        .sort(
          (a, b) =>
            STATE_ORDER.indexOf(a.state) - STATE_ORDER.indexOf(b.state) ||
            LEVELS.indexOf(b.level) - LEVELS.indexOf(a.level) ||
            a.since - b.since,
        );
      return context.json(alerts.map((alert) => alertJson(alert, fleet)));
    })
    .get("/rules", (context) => {
      const rules = folder.rules.map(({ file, rule }) => {
        const { name, level, description, local, forMs } = rule;
        const nodes = evaluator.selectedBy(name);
        return { name, level, description, local, forMs, file, nodes: nodes.length, unmatched: unmatched(rule, nodes) };
      });
      rules.sort((a, b) => a.name.localeCompare(b.name));
      return context.json({ rules, faults: [...folder.faults.values()].flat() } satisfies RulesJson);
    })
    .get("/rules/explain", async (context) => {
      const query = queryOf(context, explainQuery);
      const rule = ruleNamed(folder, query.rule);
      const explanations: unknown[] = [];
      for (const node of fleet.inRange(query.node)) explanations.push(await explainFor(evaluator, rule, node));
      return context.json(explanations);
    })
    .post("/rules/replay", async (context) => {
      const { rule, files, nodes, since, until } = await bodyOf(context, replayBody);
      if (until >= since) throw new Refusal('"until" must be a shorter time ago than "since"');
      const rules = rule === undefined ? rulesIn(files) : [ruleNamed(folder, rule)];
      const chosen = nodes === undefined ? [...fleet.all()] : fleet.inRange(nodes);
      const request = { rules, nodes: chosen, from: Date.now() - since, to: Date.now() - until };
      return context.json(await replayHistory(core, history, { ...request, signal: context.req.raw.signal }));
    });
}
