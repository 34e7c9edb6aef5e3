import type * as z from "zod";
import { probeFacts } from "../../../shared/facts/catalogue.ts";
import { paramsOf } from "../../../shared/rules/compile-input.ts";
import { ruleFacts, UNTIL_FULL } from "../../../shared/rules/facts.ts";
import { DECORATORS, OPERATORS } from "../../../shared/rules/operators.ts";
import { ruleSchema, STEP_TYPES } from "../../../shared/rules/schema.ts";
import { selectorSchema } from "../../../shared/selector.ts";
import type { Fleet } from "../../fleet/fleet.ts";
import type { VocabularyJson } from "./json.ts";

const MOST_NAMES = 200;
/** Nodes are much alike, so some of them, spread over the fleet, show which mounts and devices there are. */
const NODES_ASKED = 100;

const some = (names: readonly string[]): string[] => [...new Set(names)].sort().slice(0, MOST_NAMES);

function keysOf(schema: z.ZodType): Record<string, string> {
  const fields = Object.entries((schema as z.ZodObject<Record<string, z.ZodType>>).shape);
  return Object.fromEntries(fields.map(([key, { description }]) => [key, description ?? ""]));
}

/** What can be written in a rule: the keys are the checker's own, and the names are this fleet's. */
export function vocabularyOf(fleet: Fleet): VocabularyJson {
  const nodes = [...fleet.all()];
  const stride = Math.ceil(nodes.length / NODES_ASKED);
  const asked = nodes.filter((_, index) => index % stride === 0);
  const instancesOf = (name: string, param: string): string[] => {
    const fact = probeFacts.get(name === UNTIL_FULL.name ? UNTIL_FULL.reads : name);
    const layouts = new Set(asked.flatMap(({ latest }) => latest.get(fact?.probe ?? "")?.sample.layout ?? []));
    return some([...layouts].flatMap((layout) => fact!.bind(layout).flatMap(({ params }) => params[param] ?? [])));
  };
  const labelKeys = some(nodes.flatMap(({ labels }) => Object.keys(labels)));
  const { conditions, event } = ruleSchema.shape;
  const params = (conditions as z.ZodObject<{ params: z.ZodOptional<z.ZodType> }>).shape.params.unwrap();
  return {
    keys: {
      rule: keysOf(ruleSchema),
      condition: keysOf(conditions),
      params: keysOf(params),
      event: keysOf(event),
      select: keysOf(selectorSchema),
    },
    facts: [...ruleFacts.values()].map(({ name, type, unit, description, param, values }) => ({
      name,
      type,
      unit,
      description,
      param,
      params: paramsOf(name),
      values: values && [...values],
      instances: param ? instancesOf(name, param) : [],
    })),
    operators: OPERATORS,
    decorators: DECORATORS,
    actions: [...STEP_TYPES],
    fleet: {
      services: some(nodes.flatMap(({ offer }) => offer.services.map(({ name }) => name))),
      commands: some(nodes.flatMap(({ offer }) => offer.commands.map(({ name }) => name))),
      domains: some(nodes.map(({ domain }) => domain)),
      labels: Object.fromEntries(labelKeys.map((key) => [key, some(nodes.flatMap(({ labels }) => labels[key] ?? []))])),
    },
  };
}
