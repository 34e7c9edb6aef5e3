import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesAt, loadRules } from "../../cli/rules/load.ts";
import { readRuleTests } from "../../cli/rules/test-file.ts";
import { runRuleTest } from "../../cli/rules/test-run.ts";
import { isTestFile } from "../../shared/rules/files.ts";
import { scratch } from "../support/core.ts";
import { leaf, rule } from "./rig.ts";

const shipped = filesAt(["rules"]).flatMap(({ file }) => (isTestFile(file) ? readRuleTests(file) : []));
const restart = rule(leaf("service.up", "equal", false), { level: "act", event: { type: "restart" } });
const web = (up) => ({ "service.up[web]": up });

function testsOf(rules, file) {
  const folder = scratch();
  for (const [name, value] of Object.entries({ "a.json": rules, "a.test.json": file })) {
    writeFileSync(join(folder, name), typeof value === "string" ? value : JSON.stringify(value));
  }
  return readRuleTests(join(folder, "a.test.json"));
}

const run = (rules, spec) => runRuleTest(testsOf(rules, { tests: [{ name: "t", ...spec }] })[0]);

test.each(shipped)("shipped: $name", async (ruleTest) => {
  expect(await runRuleTest(ruleTest)).toEqual([]);
});

test("no shipped rule acts, and a test sees each one fire", () => {
  const rules = loadRules(["rules"]);
  const fired = shipped.flatMap(({ steps }) =>
    steps.flatMap(({ alerts = [] }) => alerts.filter(({ state }) => state === "firing")),
  );
  expect(rules.filter(({ plan }) => plan)).toEqual([]);
  expect(new Set(fired.map((alert) => alert.rule))).toEqual(new Set(rules.map(({ name }) => name)));
});

test("the manual's example rule passes its example test", async () => {
  const examples = [...readFileSync("docs/rules.md", "utf8").matchAll(/```jsonc\n\/\/ (nginx\S*)\n(.*?)```/gs)];
  const byName = Object.fromEntries(examples.map(([, name, text]) => [name, text]));
  const tests = testsOf(byName["nginx.json"], byName["nginx.test.json"]);
  expect((await Promise.all(tests.map(runRuleTest))).flat()).toEqual([]);
});

test("a budget lets restarts through one at a time", async () => {
  const failed = (node) => ({ at: "1s", nodes: node, facts: { "check.up[web]": false } });
  const spec = {
    gate: { budgets: { web: { maxUnavailable: 1 } } },
    nodes: { "n[1-6]": { checks: { web: "nginx" } } },
    steps: [
      failed("n1"),
      failed("n2"),
      {
        at: "5s",
        actions: [
          { node: "n1", target: "nginx", outcome: "pending" },
          { node: "n2", code: "budget" },
        ],
      },
    ],
  };
  expect(await run({ ...restart, conditions: leaf("check.up", "equal", false) }, spec)).toEqual([]);
});

test("a restart that never helps escalates to a reboot and then to a person", async () => {
  const escalating = { ...restart, escalation: [{ type: "reboot" }, { type: "notify" }] };
  const [fault] = await run(escalating, {
    every: "5s",
    steps: [
      { at: "0s", facts: web(false) },
      { at: "50m", actions: [] },
    ],
  });
  const taken = [...fault.cause.matchAll(/"action":"(\w+)"/g)].map(([, action]) => action);
  expect([...new Set(taken)]).toEqual(["restart", "reboot", "notify"]);
});

test.each([
  ["paused", { steps: [{ at: "0s", pause: true, facts: web(false) }] }],
  ["dry-run", { gate: { dryRun: true }, steps: [{ at: "0s", facts: web(false) }] }],
  ["protected", { nodes: { n1: { protected: true } }, steps: [{ at: "0s", facts: web(false) }] }],
])("the gate's refusal %s can be expected", async (code, { steps, ...spec }) => {
  const expecting = (outcome) => ({ ...spec, steps: [...steps, { at: "5s", actions: [{ outcome, code }] }] });
  expect(await run(restart, expecting("refused"))).toEqual([]);
  expect(await run(restart, expecting("succeeded"))).toHaveLength(1);
});

test("each expected alert needs an alert of its own, in any order", async () => {
  const expecting = (...alerts) => ({ nodes: { "n[1-2]": {} }, steps: [{ at: "0s", facts: web(false), alerts }] });
  expect(await run(restart, expecting({}, { node: "n1" }))).toEqual([]);
  expect(await run(restart, expecting({ node: "n1" }, { node: "n1" }))).toHaveLength(1);
});

test.each([
  [{ at: "0s", facts: web(false) }, "cannot fail"],
  [{ at: "0s", facts: { "service.up": false }, alerts: [] }, "say which name"],
  [{ at: "0s", facts: web("no"), alerts: [] }, "is true or false"],
  [{ at: "0s", facts: { "load.on": 1 }, alerts: [] }, 'did you mean "load.one"?'],
  [{ at: "0s", nodes: "n2", alerts: [] }, 'no node "n2"'],
  [{ at: "0s", alerts: [{ rule: "q" }] }, 'no rule "q"'],
  [{ at: "365d", alerts: [] }, "over the limit"],
])("the step %j is refused", (step, cause) => {
  expect(() => testsOf(restart, { tests: [{ name: "t", steps: [step] }] })).toThrow(cause);
});

test("a test's start can be written as people write times", () => {
  const [{ start }] = testsOf(restart, {
    tests: [{ name: "t", start: "2027-03-14 22:00", steps: [{ at: "0s", alerts: [] }] }],
  });
  expect(start).toBe(Date.parse("2027-03-14T22:00Z"));
});

test("a ramp needs a value to start from", () => {
  const steps = [{ at: "0s", facts: { "load.one": { to: 9, over: "1m" } }, alerts: [] }];
  expect(() => testsOf(restart, { tests: [{ name: "t", steps }] })).toThrow("no value to move from");
});
