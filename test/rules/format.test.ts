import { Rule as EngineRule } from "json-rules-engine";
import { expect, test } from "vitest";
import { compile, cpu, leaf, rule, startRig } from "./rig.ts";

const busy = leaf("cpu.busyPercent", "greaterThan", 90);
const dead = leaf("service.up", "equal", false);
const act = (event, more?) => rule(dead, { level: "act", event, ...more });
const inventory = (path, operator, value) => ({ fact: "node.inventory", path, operator, value });

function faultsOf(value) {
  try {
    compile(value);
    return [];
  } catch (error) {
    if (!error.faults) throw error;
    return error.faults;
  }
}

test("a plain rule of the library loads unchanged, as written or as the library saves it", () => {
  const plain = {
    conditions: { any: [{ ...busy, name: "hot", priority: 3 }, { not: busy }] },
    event: { type: "restart", params: { data: [1] } },
  };
  for (const text of [JSON.stringify(plain), new EngineRule(plain).toJSON()]) {
    expect(compile(text)).toMatchObject([{ name: "r", level: "warn", forMs: 0, plan: undefined }]);
  }
  expect(compile([plain, plain, { ...plain, name: 0 }]).map(({ name }) => name)).toEqual(["r", "r#2", "0"]);
});

test("named conditions, paths and decorators are judged as the library judges them", async () => {
  const machine = { cpu: { cores: 64 }, os: { platform: "linux" }, interfaces: [{ name: "lo" }, { name: "ib0" }] };
  const conditions = {
    named: { condition: "big-and-busy" },
    wildcard: inventory("$.interfaces[*].name", "contains", "ib0"),
    bracket: inventory("$['os'].platform", "in", ["linux"]),
    label: { fact: "node.labels", path: "$.room", operator: "equal", value: "b12" },
    against: leaf("cpu.busyPercent", "greaterThan", { fact: "node.inventory", path: "$.cpu.cores" }),
    list: leaf("node.addresses", "everyFact:not:in", ["10.0.0.9"]),
    "no: missing part": inventory("$.gpu.count", "notEqual", 0),
    "no: inherited part": { fact: "node.labels", path: "$.toString", operator: "notEqual", value: "x" },
    "no: not a list": leaf("node.name", "in", { fact: "node.inventory", path: "$.cpu.cores" }),
  };
  const define = {
    big: inventory("$.cpu.cores", "greaterThan", 32),
    "big-and-busy": { all: [{ condition: "big" }, busy] },
  };
  const rules = Object.entries(conditions).map(([name, condition]) => rule(condition, { name }));
  const rig = await startRig({ "r.json": [...rules, { define }] }, [
    { inventory: machine, labels: { room: "b12" }, addresses: ["10.0.0.1"] },
  ]);
  await rig.send(cpu(95));
  expect(new Set(rig.alerts().map((alert) => alert.rule))).toEqual(
    new Set(Object.keys(conditions).filter((name) => !name.startsWith("no:"))),
  );
  expect(rig.core.log.lines.join()).not.toContain("could not be judged");
});

const doubling = Object.fromEntries(
  Array.from({ length: 40 }, (_, level) => [
    `c${level}`,
    level ? { all: [1, 2].map(() => ({ condition: `c${level - 1}` })) } : busy,
  ]),
);

test.each([
  [rule({ ...busy, fact: "cpu.busyPercnt" }), 'unknown fact "cpu.busyPercnt"; did you mean "cpu.busyPercent"?'],
  [rule({ ...busy, fact: "cpu.usage" }), "there are cpu.busyPercent, "],
  [rule({ ...busy, fact: "memoryLeft" }), "memory.availableBytes"],
  [rule({ ...dead, params: { service: "x" } }), 'service.up has no param "service"; it takes name'],
  [rule(leaf("memory.availableBytes", "lessThan", "2GB")), "give it in bytes"],
  [rule(leaf("filesystem.usedPercent", "equal", 1, { mount: "/mnt/*" })), "is a pattern"],
  [rule(leaf("filesystem.usedPercent", "equal", 1, { mount: "home" })), "not a mount point"],
  [rule(busy, { message: "{{ node }} is busy" }), "use plain braces"],
  [rule({ ...busy, value: { fact: "load.fiv" } }), 'did you mean "load.five"?'],
  [rule({ ...busy, operator: "greaterThen" }), 'unknown operator "greaterThen"; did you mean "greaterThan"?'],
  [rule({ ...busy, operator: ">=" }), 'did you mean "greaterThanInclusive"?'],
  [rule({ ...busy, operator: "someFct:equal" }), 'did you mean "someFact"?'],
  [rule({ any: [] }), '"any" is empty'],
  [rule({ all: [] }), '"all" is empty'],
  [rule({}), "a condition needs"],
  [rule({ all: [busy], any: [busy] }), '"any" cannot stand beside "all"'],
  [rule({ ...busy, value: undefined }), '"value" is missing'],
  [rule(busy, { levle: "act" }), 'unknown key "levle"; did you mean "level"?'],
  [rule(busy, { level: "alram" }), 'did you mean "alarm"?'],
  [rule(busy, { for: "5 minutes" }), '"5 minutes" is not a duration'],
  [rule(busy, { for: 300 }), "expected a duration"],
  [rule(busy, { event: undefined }), '"event" is missing'],
  [rule(busy, { name: "wakeherd.x" }), "built-in"],
  [rule(busy, { message: "{nod} is busy" }), 'cannot quote {nod}; did you mean "node"?'],
  [rule({ ...busy, params: { averge: "5m" } }), 'did you mean "average"?'],
  [rule({ ...busy, params: { mount: "/" } }), 'cpu.busyPercent has no param "mount"'],
  [rule({ ...busy, params: { average: "5m", maximum: "1m" } }), "not both"],
  [rule({ ...busy, params: { average: "30d" } }), "from 1s to 7d"],
  [rule({ ...busy, value: "80%" }), 'greaterThan needs a number, not "80%"'],
  [rule({ ...dead, value: "false" }), 'can never equal "false"'],
  [rule(leaf("node.state", "in", ["dwon"])), 'did you mean "down"?'],
  [rule(leaf("node.state", "notIn", "down")), "notIn needs a list"],
  [rule(leaf("node.state", "notIn", [])), "empty list"],
  [rule({ ...busy, operator: "everyFact:greaterThan" }), "everyFact needs a list"],
  [rule({ ...busy, path: "$.total" }), "remove the path"],
  [rule(inventory("$.interfaces[?(@.name)]", "equal", 1)), "filters and scripts are not allowed"],
  [rule(inventory("$.interfaces[(@.length-1)]", "equal", 1)), "filters and scripts are not allowed"],
  [rule(inventory("$.__proto__.x", "equal", 1)), 'cannot name "__proto__"'],
  [rule({ ...busy, value: { fact: "node.labels", path: "$['constructor']" } }), 'cannot name "constructor"'],
  [rule({ condition: "bsy" }, { define: { busy } }), 'unknown condition "bsy"; did you mean "busy"?'],
  [rule({ condition: "a" }, { define: { a: { not: { condition: "a" } } } }), "refers to itself"],
  [rule({ condition: "c39" }, { define: doubling }), "over the limit of 500 conditions"],
  [rule({ all: [dead, leaf("disk.busyPercent", "equal", 1)] }), "give one of those params"],
  [rule(leaf("fleet.count", "equal", 1, { where: dead })), 'needs its param "name" here'],
  [rule(leaf("label.mean", "equal", 1, { of: "load.one" })), 'needs the param "label"'],
  [rule(leaf("fleet.count", "equal", 1), { level: "act", event: { type: "reboot" } }), "needs a node"],
  [act({ type: "restrat" }), 'unknown action "restrat"; did you mean "restart"?'],
  [act({ type: "restart", params: { servce: "x" } }), 'did you mean "service"?'],
  [act({ type: "restart" }, { conditions: { all: [busy] } }), "needs the name of a service"],
  [act({ type: "run" }), "needs the name of a command"],
  [rule(busy, { escalation: [{ type: "rebot" }] }), 'did you mean "reboot"?'],
  [act({ type: "restart" }, { local: true, level: "advise" }), 'needs the level "act"'],
  [act({ type: "restart" }, { local: true, next: [{ type: "reboot" }] }), "can only restart"],
  [act({ type: "restart" }, { localAfter: "5s" }), 'needs "local": true'],
  [act({ type: "restart" }, { local: true, clear: leaf("node.state", "equal", "up") }), "own probes"],
])("a faulty rule is refused with its cause (%#)", (value, cause) => {
  expect(faultsOf(value).map((fault) => fault.cause)).toEqual([expect.stringContaining(cause)]);
});

test.each([
  ["filesystem.usedPercent", { mount: "/home/" }, "/home"],
  ["filesystem.usedPercent", { mount: "/" }, "/"],
  ["disk.busyPercent", { device: "/dev/sda" }, "sda"],
])("%s with %j reads %s", (fact, params, instance) => {
  expect(compile(rule(leaf(fact, "equal", 1, params)))[0].inputs).toMatchObject([{ instance }]);
});

test("every fault of a file is placed at its word", () => {
  const text = `[
  { "conditions": { "all": [{ "fact": "cpu.busy", "operator": "above", "value": 1 }] },
    "event": { "type": "x" }, "fro": "5m" },
  { "conditions": { "all": [{ "fact": "service.up", "operator": "equal", "value": 0 }] }, "event": { "type": "x" } }
]`;
  const wordAt = ({ line, column }) => /^"?[\w.]+/.exec(text.split("\n")[line - 1].slice(column - 1))[0];
  expect(faultsOf(text).map(wordAt)).toEqual(['"cpu.busy', '"above', '"fro', "0"]);
});

test("several actions and an escalation make a plan, and a local rule loads", () => {
  const more = {
    next: [{ type: "run", params: { command: "warm" } }],
    escalation: [{ type: "reboot" }, { type: "notify" }],
  };
  expect(compile(act({ type: "stop", params: { service: "a" } }, more))[0].plan).toEqual({
    steps: [
      { type: "stop", service: "a" },
      { type: "run", command: "warm" },
    ],
    escalation: more.escalation,
  });
  expect(compile(act({ type: "restart" }, { local: true }))).toMatchObject([{ local: true }]);
});
