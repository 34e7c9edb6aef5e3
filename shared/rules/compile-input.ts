import type { JsonPath } from "../config/json-file.ts";
import { formatDuration } from "../duration.ts";
import { probeFacts } from "../facts/catalogue.ts";
import { canonicalSeries, METRICS_PROBE } from "../facts/metrics.ts";
import type { Selector } from "../selector.ts";
import { likelyWord } from "../suggest.ts";
import { groupFacts, nodeFacts, ruleFacts, UNTIL_FULL } from "./facts.ts";
import type { Operand } from "./operators.ts";
import { EVERY_INSTANCE, type GroupInput, type Input, type ProbeInput, type Test } from "./rule.ts";
import type { ConditionSpec, FactSpec } from "./schema.ts";

const WINDOW_KINDS = ["average", "minimum", "maximum", "change", "forecast"] as const;
const LONGEST_WINDOW_MS = 7 * 86_400_000;
const GROWTH_WINDOW_MS = 3_600_000;

export interface InputContext {
  /** The nodes of the rule. */
  select: Selector;
  fault(at: JsonPath, cause: string, part?: "key"): void;
  compileTest(conditions: ConditionSpec, at: JsonPath): Test;
}

export function paramsOf(name: string): string[] {
  if (name === UNTIL_FULL.name) return [UNTIL_FULL.param, "over"];
  if (groupFacts.has(name)) {
    return [
      "where",
      "select",
      ...(name.endsWith(".mean") ? ["of"] : []),
      ...(name.startsWith("label.") ? ["label"] : []),
    ];
  }
  const fact = probeFacts.get(name);
  const ofMetrics = fact?.probe === METRICS_PROBE ? ["metric"] : [];
  return [...(fact?.param ? [fact.param] : []), ...ofMetrics, ...(fact?.type === "number" ? WINDOW_KINDS : [])];
}

/** An instance as probes name it. Another spelling would match nothing, and its rule would be quiet for ever. */
function instanceNamed(param: string, text: string, at: JsonPath, context: InputContext): string {
  if (param === "series" && text !== EVERY_INSTANCE) {
    // A label's value may hold a *.
    if (!/^[^/{*]+\/[^{*]+(\{|$)/.test(text)) {
      context.fault(
        at,
        `"${text}" is not one series; write check/metric{label=value}, or give "metric" for an alert on each`,
      );
    }
    return canonicalSeries(text);
  }
  if (text !== EVERY_INSTANCE && text.includes("*")) {
    context.fault(at, `"${text}" is a pattern; name one ${param}, or leave the param out for an alert on each`);
  }
  if (param === "device") return text.replace(/^\/dev\//, "");
  if (param !== "mount" || text === EVERY_INSTANCE) return text;
  if (!text.startsWith("/")) context.fault(at, `"${text}" is not a mount point; start it with /`);
  return text.replace(/(?<=.)\/$/, "");
}

function probeInput({ fact, params = {} }: FactSpec, at: JsonPath, context: InputContext): ProbeInput {
  const untilFull = fact === UNTIL_FULL.name;
  const { name: reads, probe, param } = probeFacts.get(untilFull ? UNTIL_FULL.reads : fact)!;
  const [kind, second] = WINDOW_KINDS.filter((each) => params[each] !== undefined);
  if (second) context.fault([...at, "params", second], `give "${kind}" or "${second}", not both`, "key");
  const window = untilFull
    ? { kind: "untilFull" as const, ms: params.over ?? GROWTH_WINDOW_MS }
    : kind && { kind, ms: params[kind]! };
  const windowKey = kind ?? "over";
  if (window && (window.ms < 1000 || window.ms > LONGEST_WINDOW_MS)) {
    context.fault([...at, "params", windowKey], `"${windowKey}" must be from 1s to 7d`);
  }
  const named = param ? (params[param] as string | number | undefined)?.toString() : "";
  const instance = param && named ? instanceNamed(param, named, [...at, "params", param], context) : named;
  const metric = params.metric as string | undefined;
  const quantity = metric === undefined ? reads : `${reads} ${JSON.stringify(metric)}`;
  return {
    kind: "probe",
    fact,
    params: {
      ...(param && instance !== undefined && { [param]: instance }),
      ...(metric !== undefined && { metric }),
      ...(window && { [windowKey]: formatDuration(window.ms) }),
    },
    unit: ruleFacts.get(fact)!.unit,
    reads,
    probe,
    param,
    instance,
    metric,
    window,
    signal: window ? `${quantity} ${window.kind} ${window.ms}` : quantity,
  };
}

function groupInput({ fact, params = {} }: FactSpec, at: JsonPath, context: InputContext): GroupInput {
  const [by, measure] = fact.split(".") as [GroupInput["grouping"]["by"], GroupInput["measure"]];
  const needed = [by === "label" && "label", measure === "mean" && "of", measure === "percent" && "where"];
  for (const key of needed) {
    if (key && params[key] === undefined) context.fault([...at, "params"], `${fact} needs the param "${key}"`);
  }
  const { label = "", select = context.select } = params;
  const where = params.where && context.compileTest(params.where, [...at, "params", "where"]);
  const ofAt = [...at, "params", "of"];
  const ofSpec = typeof params.of === "string" ? { fact: params.of } : params.of;
  const of = ofSpec && compileInput(ofSpec, ofAt, context);
  const averaged = of && operandOf(of);
  if (averaged && (averaged.isList || !["number", "any"].includes(averaged.type))) {
    context.fault(ofAt, `a mean needs a number, which ${averaged.fact} is not`);
  }
  for (const [key, inputs] of Object.entries({ where: where?.inputs ?? [], of: of ? [of] : [] })) {
    for (const input of inputs) {
      const place = [...at, "params", key];
      if (input.kind === "group") context.fault(place, `${input.fact} is not a fact of one node`);
      if (input.kind === "probe" && input.instance === undefined) {
        context.fault(place, `${input.fact} needs its param "${input.param}" here, to give one value for each node`);
      }
    }
  }
  return {
    kind: "group",
    fact,
    params: { ...(by === "label" && { label }), ...(of && { of: of.fact }) },
    unit: of?.unit ?? ruleFacts.get(fact)!.unit,
    grouping: by === "label" ? { by, label } : { by },
    measure,
    select,
    where,
    of,
  };
}

/** What a rule reads where it names a fact. `constant` is what it compares the fact with. */
export function compileInput(spec: FactSpec, at: JsonPath, context: InputContext, constant?: unknown): Input {
  const { fact, params = {} } = spec;
  const { type, unit } = ruleFacts.get(fact)!;
  const allowed = paramsOf(fact);
  for (const key of Object.keys(params).filter((each) => !allowed.includes(each))) {
    const likely = likelyWord(key, allowed);
    const remedy = likely ? `did you mean "${likely}"?` : `it takes ${allowed.join(", ") || "none"}`;
    context.fault([...at, "params", key], `${fact} has no param "${key}"; ${remedy}`, "key");
  }
  const path = spec.path === "$" || spec.path === "" ? undefined : spec.path;
  if (path !== undefined && type !== "object" && type !== "list") {
    context.fault([...at, "path"], `${fact} is one value, with no parts for "${path}" to pick; remove the path`);
  }
  if (groupFacts.has(fact)) return groupInput(spec, at, context);
  if (!nodeFacts.has(fact)) return probeInput(spec, at, context);
  const seesUnknown = fact === "node.state" && [constant].flat(2).includes("unknown");
  return { kind: "node", fact, params: path ? { path } : {}, unit, path, seesUnknown };
}

export function operandOf(input: Input): Extract<Operand, { fact: string }> {
  const { name: fact, type, values } = ruleFacts.get(input.fact)!;
  if (input.kind === "node" && input.path) return { fact, type: "any", isList: false };
  if (type === "list") return { fact, type: "string", isList: true };
  return { fact, type, values, isList: input.kind === "probe" && input.instance === EVERY_INSTANCE };
}
