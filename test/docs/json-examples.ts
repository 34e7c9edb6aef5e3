import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { agentConfigSchema } from "../../agent/config.ts";
import { readRuleTests } from "../../cli/rules/test-file.ts";
import { collectorConfigSchema } from "../../collector/config.ts";
import { pushFileSchema } from "../../collector/pushed/file.ts";
import { JsonFile } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import { installPath } from "../../shared/install.ts";
import { compileRules } from "../../shared/rules/compile.ts";

/** A part of a config may name what the rest of that config would hold. */
const NAMED_ELSEWHERE = /there is no (pool|service)|has no deployment/;
/** Objects whose keys are the operator's. */
const FREE_KEYS = new Set(["labels", "instance", "params"]);

const sourceOf = (value) => new JsonFile("", JSON.stringify(value));

/** The values in a block: several may follow each other, and one may lack its outer braces. */
export function valuesIn(text) {
  return text.split(/\n\n(?=\/\/)|(?<=^\{.*\})\n(?=\{)/m).map((part) => {
    const isPart = /^(\s*\/\/.*\n)*\s*"/.test(part);
    const name = /^\/\/ ([\w.-]+\.json)\n/.exec(part)?.[1];
    return { isPart, name, value: new JsonFile("", isPart ? `{${part}\n}` : part).value };
  });
}

/** Where `example` has a key or a type that `real` has not. */
function misfits(example, real, path = "it") {
  if (example === null || real === null) return [];
  if (real === undefined) return [`${path} is not in a real one`];
  if (typeof example !== typeof real) return [`${path} is a ${typeof real} in a real one`];
  if (typeof example !== "object") return [];
  return Object.entries(example).flatMap(([key, value]) => {
    const counterpart = /^\d+$/.test(key) ? (Object.values(real)[0] ?? null) : real[key];
    return FREE_KEYS.has(key) && counterpart ? [] : misfits(value, counterpart, `${path}.${key}`);
  });
}

function answerSchemas() {
  const api = JSON.parse(readFileSync(installPath("schemas/openapi.json"), "utf8"));
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  return Object.values(api.paths)
    .flatMap(Object.values)
    .map(({ responses }) => responses[200]?.content?.["application/json"]?.schema)
    .filter((schema) => (schema?.items ?? schema)?.required?.length > 0)
    .map((schema) => ({
      keys: (schema.items ?? schema).required,
      accepts: (value) => ajv.validate({ ...schema, components: api.components }, value),
    }));
}

/**
 * Gives a function that says what is wrong with a JSON example, if anything is. `samples` are real messages that have no
 * schema, by name, and `certificate` is a file that stands in for any CA.
 */
export function jsonChecker({ folder, certificate, samples }) {
  const secret = join(folder, "secret");
  writeFileSync(secret, "https://example.org/user:password");
  const withStandIns = (key, value) => {
    const [only, ...others] = Object.keys(value && typeof value === "object" ? value : {});
    if ((only === "file" || only === "env") && others.length === 0) return { file: secret };
    return key === "ca" ? certificate : value;
  };
  const config = (schema) => (value) => validate(new JsonFile("", JSON.stringify(value, withStandIns)), schema);
  const collector = config(collectorConfigSchema(folder));
  const deployment = (keys) => collector({ deployments: { d: { unit: "d@.service", pool: "p", ...keys } } });
  const rules = (value) => compileRules(sourceOf(value), "example");
  const answers = answerSchemas();
  const refuse = (causes) => {
    if (causes.length > 0) throw Object.assign(new Error(), { faults: causes.map((cause) => ({ cause })) });
  };

  const kinds = {
    "the agent's config": config(agentConfigSchema(folder)),
    "the collector's config": collector,
    "a pool's keys": (keys) => collector({ pools: { p: { nodes: "n", ...keys } } }),
    "a deployment's keys": deployment,
    "the keys of a deployment's scale": (keys) => deployment({ scale: { max: 9, ...keys } }),
    "pushed settings": config(pushFileSchema),
    rules,
    "a condition": (condition) => rules({ conditions: { all: [condition] }, event: { type: "notify" } }),
    "rule tests": (_, name = "unnamed.test.json") => readRuleTests(join(folder, name)),
    "an answer of the API": (value) => {
      const has = (key) => key in [value].flat()[0];
      const fits = answers.some(({ keys, accepts }) => keys.every(has) && accepts(value));
      refuse(fits ? [] : Object.keys([value].flat()[0]).map(() => "no route answers so"));
    },
    ...Object.fromEntries(
      Object.entries(samples).map(([name, real]) => [name, (value) => refuse(misfits(value, real))]),
    ),
  };

  return ({ isPart, name, value }) => {
    // A rule test is read beside the rules that an earlier example gave a name in its first line.
    writeFileSync(join(folder, name ?? "unnamed.test.json"), JSON.stringify(value));
    const objections = [];
    for (const [kind, check] of Object.entries(kinds)) {
      try {
        check(value, name);
        return undefined;
      } catch (error) {
        if (!error.faults) throw error;
        const causes = error.faults
          .map(({ cause }) => cause)
          .filter((cause) => !(isPart && NAMED_ELSEWHERE.test(cause)));
        if (causes.length === 0) return undefined;
        objections.push({ kind, causes });
      }
    }
    const nearest = objections.sort((a, b) => a.causes.length - b.causes.length).slice(0, 3);
    return nearest.map(({ kind, causes }) => `as ${kind}: ${causes.join("; ")}`).join("\n");
  };
}
