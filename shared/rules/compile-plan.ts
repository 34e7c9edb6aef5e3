import type { Step } from "../action.ts";
import type { JsonPath } from "../config/json-file.ts";
import { likelyWord, suggest } from "../suggest.ts";
import type { InputContext } from "./compile-input.ts";
import type { Rule, RulePlan } from "./rule.ts";
import { STEP_TYPES, type EventSpec, type RuleSpec } from "./schema.ts";
import { serviceInputOf } from "./steps.ts";

type Fault = InputContext["fault"];
type Judged = Pick<Rule, "inputs" | "conditions" | "grouping">;

export function eventParams({ params }: EventSpec): Record<string, unknown> {
  return typeof params === "object" && params !== null ? { ...params } : {};
}

function compileCordon(type: "cordon" | "drain", params: Record<string, unknown>, at: JsonPath, fault: Fault): Step {
  const { reason, resume } = params;
  const isText = typeof reason === "string" && reason.length <= 500;
  if (reason !== undefined && !isText) fault([...at, "reason"], '"reason" must be text of at most 500 characters');
  if (resume !== undefined && typeof resume !== "boolean") fault([...at, "resume"], '"resume" must be true or false');
  return { type, ...(isText && { reason }), ...(resume === false && { resume }) };
}

function compileStep(event: EventSpec, at: JsonPath, rule: Judged, fault: Fault): Step {
  const type = STEP_TYPES.find((known) => known === event.type);
  if (!type) fault([...at, "type"], `unknown action "${event.type}"${suggest(event.type, STEP_TYPES)}`);
  if (!type || type === "notify") return { type: "notify" };
  if (rule.grouping) {
    fault(
      [...at, "type"],
      `"${type}" needs a node, and this rule is about a group; add a condition on the node itself`,
    );
  }

  // A stray param would be a limit that the writer believes in and that nothing keeps.
  const params = eventParams(event);
  const key = type === "run" ? "command" : "service";
  const isBare =
    type === "reboot" || type === "wake" || type === "shutdown" || type === "power-cycle" || type === "uncordon";
  const cordons = type === "cordon" || type === "drain";
  const allowed = isBare ? ["message"] : cordons ? ["reason", "resume", "message"] : [key, "message"];
  const stray = Object.keys(params).find((each) => !allowed.includes(each));
  if (stray) fault([...at, "params", stray], `"${type}" has no param "${stray}"${suggest(stray, allowed)}`, "key");
  if (isBare) return { type };
  if (cordons) return compileCordon(type, params, [...at, "params"], fault);

  const target = params[key];
  const takesAlertsOwn = target === undefined && type !== "run" && serviceInputOf(rule) !== undefined;
  const named = typeof target === "string" ? target : "";
  if (!named && !takesAlertsOwn && !(stray && likelyWord(stray, [key]))) {
    fault([...at, "params", key], `"${type}" needs the name of a ${key}: add "params": { "${key}": "NAME" }`);
  }
  return type === "run" ? { type, command: named } : { type, service: named };
}

function checkLocal(spec: RuleSpec, at: JsonPath, rule: Judged, { steps }: RulePlan, fault: Fault): void {
  const place = [...at, "local"];
  if (spec.level !== "act") fault(place, `a local rule needs the level "act", not "${spec.level}"`);
  // Its escalation can be anything, since only the collector escalates.
  const step = steps.find(({ type }) => type !== "restart");
  if (step) fault(place, `a local rule can only restart services, not "${step.type}"`);
  const foreign = rule.inputs.find(({ kind }) => kind !== "probe");
  if (foreign) fault(place, `a local rule can only read the node's own probes, not ${foreign.fact}`);
}

/** What a rule does about its alerts. Below the level `advise` its event is only a label, of any type. */
export function compilePlan(spec: RuleSpec, at: JsonPath, rule: Judged, fault: Fault): RulePlan | undefined {
  const acts = spec.level === "act" || spec.level === "advise";
  const list = (key: "next" | "escalation"): Step[] =>
    (spec[key] ?? []).map((event, index) => compileStep(event, [...at, key, index], rule, fault));
  const first = acts ? [compileStep(spec.event, [...at, "event"], rule, fault)] : [];
  const plan = { steps: [...first, ...list("next")], escalation: list("escalation") };
  if (spec.emergency) {
    const shutdowns = [...plan.steps, ...plan.escalation].filter((step) => step.type === "shutdown");
    for (const step of shutdowns) step.emergency = true;
    if (acts && shutdowns.length === 0)
      fault([...at, "emergency"], 'only a rule with a "shutdown" can be an emergency');
  }
  if (spec.local) checkLocal(spec, at, rule, plan, fault);
  else if (spec.localAfter !== undefined) fault([...at, "localAfter"], '"localAfter" needs "local": true', "key");
  return acts ? plan : undefined;
}
