import { relative } from "node:path";
import * as z from "zod";
import { LEVELS } from "../../shared/alert.ts";
import { duration } from "../../shared/config/fields.ts";
import { countingRangesOf } from "../../shared/config/file-ranges.ts";
import { FileRefusal, JsonFile } from "../../shared/config/json-file.ts";
import { Refusal } from "../../shared/refusal.ts";
import { compileRules, nameClashes } from "../../shared/rules/compile.ts";
import type { Evaluator } from "../../shared/rules/evaluator.ts";
import { explain } from "../../shared/rules/explain.ts";
import { formatFact } from "../../shared/rules/message.ts";
import type { NodeSubject } from "../../shared/rules/node-subject.ts";
import { EVERY_INSTANCE, type Rule } from "../../shared/rules/rule.ts";
import { selects } from "../../shared/selector.ts";
import { suggest } from "../../shared/suggest.ts";
import { route, type Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { nextTurn, turnIsOver } from "../history/turns.ts";
import { mapInLots } from "../lots.ts";
import { alertJson, alertSchema } from "./alert-json.ts";
import type { PastSamples } from "./past.ts";
import { replayHistory } from "./replay-history.ts";
import type { RuleFolder } from "./rule-folder.ts";
import { explanationSchema, rulesSchema, transitionSchema, type ExplanationJson } from "./rule-json.ts";

export type RulesJson = z.infer<typeof rulesSchema>;

const STATE_ORDER = ["firing", "unknown", "pending"];
/** A replay of a rule about groups holds a stretch of every node's history in memory. */
const MOST_REPLAYS = 8;

const alertsQuery = z.object({ nodes: z.string().optional(), all: z.stringbool().default(false) });
const explainQuery = z.object({ rule: z.string(), node: z.string() });
const replayBody = z.strictObject({
  rule: z.string().optional(),
  files: z.array(z.strictObject({ name: z.string(), text: z.string() })).default([]),
  nodes: z.string().optional(),
  since: duration.prefault("1d"),
  until: duration.prefault("0s"),
});

export function ruleNamed(folder: RuleFolder, name: string): Rule {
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

/** Together they have the limits of one file. */
function rulesIn(files: readonly { name: string; text: string }[]): Rule[] {
  const owners = new Map<string, string>();
  const tally = { conditions: 0 };
  return files.flatMap(({ name, text }) => {
    const rules = compileRules(new JsonFile(name, text), name, tally);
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

export function ruleRoutes(core: Core, folder: RuleFolder, evaluator: Evaluator, history: PastSamples): Route[] {
  const { fleet } = core;
  let replays = 0;
  return [
    route({
      method: "GET",
      path: "/alerts",
      scope: "read",
      summary: "List the open alerts, the most pressing first",
      query: alertsQuery,
      answer: z.array(alertSchema),
      handle({ query: { nodes, all } }) {
        const ids =
          nodes === undefined ? undefined : new Set<number | undefined>(fleet.inRange(nodes).map(({ id }) => id));
        const listed = [...core.alerts.all()]
          .filter(({ level, node }) => (all || level !== "monitor") && (ids?.has(node) ?? true))
          .sort(
            (a, b) =>
              STATE_ORDER.indexOf(a.state) - STATE_ORDER.indexOf(b.state) ||
              LEVELS.indexOf(b.level) - LEVELS.indexOf(a.level) ||
              a.since - b.since,
          );
        return mapInLots(listed, (alert) => alertJson(alert, fleet));
      },
    }),
    route({
      method: "GET",
      path: "/rules",
      scope: "read",
      summary: "List the rules in force, and the faults of rule files",
      answer: rulesSchema,
      handle() {
        const firing = new Map<string, number>();
        for (const { rule, state } of core.alerts.all()) {
          if (state === "firing") firing.set(rule, (firing.get(rule) ?? 0) + 1);
        }
        const rules = folder.rules.map(({ file, rule }) => {
          const { name, level, description, local, forMs } = rule;
          const nodes = evaluator.selectedBy(name);
          const place = { file: folder.sourceOf(file), fileName: relative(folder.path, file) };
          const reach = { nodes: nodes.length, firing: firing.get(name) ?? 0, unmatched: unmatched(rule, nodes) };
          return { name, level, description, local, forMs, ...place, ...reach };
        });
        rules.sort((a, b) => a.name.localeCompare(b.name));
        return { rules, faults: [...folder.faults.values()].flat() };
      },
    }),
    route({
      method: "GET",
      path: "/rules/explain",
      scope: "read",
      summary: "Say why a rule is or is not firing on some nodes",
      query: explainQuery,
      answer: z.array(explanationSchema),
      async handle({ query }) {
        const rule = ruleNamed(folder, query.rule);
        const explanations: ExplanationJson[] = [];
        for (const node of fleet.inRange(query.node)) {
          explanations.push(await explainFor(evaluator, rule, node));
          if (turnIsOver()) await nextTurn();
        }
        return explanations;
      },
    }),
    route({
      method: "POST",
      path: "/rules/replay",
      scope: "read",
      summary: "List what a loaded rule, or the rules in some texts, would have done over stored history",
      body: replayBody,
      mostBodyKiB: 8192,
      answer: z.array(transitionSchema),
      async handle({ body: { rule, files, nodes, since, until }, request: { signal } }) {
        if (until >= since) throw new Refusal('"until" must be a shorter time ago than "since"');
        if (replays >= MOST_REPLAYS) throw new Refusal(`${MOST_REPLAYS} replays are under way; try again shortly`);
        replays++;
        try {
          await nextTurn();
          const rules = rule === undefined ? countingRangesOf(files, () => rulesIn(files)) : [ruleNamed(folder, rule)];
          const chosen = nodes === undefined ? [...fleet.all()] : fleet.inRange(nodes);
          const [from, to] = [Date.now() - since, Date.now() - until];
          return await replayHistory(core, history, { rules, nodes: chosen, from, to, signal });
        } finally {
          replays--;
        }
      },
    }),
  ];
}
