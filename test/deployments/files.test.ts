import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readAgentConfig } from "../../agent/config.ts";
import { actForDeployment } from "../../agent/effectors/deployments.ts";
import { renderEndpoints } from "../../agent/effectors/endpoints.ts";
import { asSelf } from "../../agent/effectors/launcher.ts";
import { unitSettings } from "../../agent/effectors/replicas.ts";
import { readCollectorConfig } from "../../collector/config.ts";
import { readLoadFile } from "../../collector/deployments/load-file.ts";
import { simulatedDeployments } from "../../collector/deployments/simulated.ts";
import { simulate } from "../../collector/pools/simulation.ts";
import { installPath } from "../../shared/install.ts";
import { scratch } from "../support/core.ts";

const example = (name) => installPath(`examples/autoscale/${name}`);

function file(content, name = "file", folder = scratch()) {
  writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(folder, name);
}

function configWith(a, others, n1 = {}) {
  const nodes = { "n[1-3]": { cores: 2, bootTime: "1m", watts: { idle: 40 } }, n1 };
  const pools = { web: { nodes: "n[1-3]", keepAwake: 1, idleAfter: "10m" } };
  const deployments = { ...others, a: { unit: "a@.service", pool: "web", ...a } };
  return readCollectorConfig(file({ timeZone: "UTC", nodes, pools, deployments }));
}

const b = { unit: "b@", pool: "web", ports: "80-85" };

test.each([
  [{ unit: "a.service" }, '"unit" must be a template unit'],
  [{ pool: "wbe" }, 'there is no pool "wbe"'],
  [{ requests: { memory: 512 } }, "a bare number counts bytes"],
  [{ requests: { cpu: "100m" } }, "must be a number of cores"],
  [{ requests: { cpu: 2 }, limits: { cpu: 1 } }, 'cannot have less cpu than "requests"'],
  [{ scale: { max: 3, targetCpuPercent: 50 } }, 'needs "cpu" under "requests"'],
  [{ scale: { max: 3 } }, 'must have "targetCpuPercent"'],
  [{ scale: { max: 3, facts: [{ fact: "load.on", target: 1 }] } }, "load.one"],
  [{ ready: { http: "/" } }, 'needs "ports"'],
  [{ ports: "85-90" }, "cannot overlap those of b"],
  [{ unit: "b@.service" }, "is also the unit of b"],
  [{ require: { with: ["a"] } }, "would wait for itself"],
  [{ prefer: { apartFrom: ["c"] } }, 'has no deployment "c"'],
  [{ replicas: 2, budget: { minAvailable: 3 } }, "cannot keep 3 available of at most 2"],
])("the settings %j are refused", (settings, message) => {
  expect(() => configWith(settings, { b })).toThrow(message);
});

test.each(["1.5G", "1536M", "1536 MiB", "1.5gb", 1_610_612_736])("%s of memory is read", (memory) => {
  expect(configWith({ requests: { memory } }).deployments.a.requests.memory).toBe(1_610_612_736);
});

test("a size becomes unit settings, and what is not given is left to the unit", () => {
  const order = { requests: { cpu: 0.03, memory: 0 }, limits: { cpu: 1.5, memory: 2 ** 30 } };
  expect(unitSettings(order)).toEqual(["CPUWeight=3", "CPUQuota=150%", "MemoryMax=1073741824"]);
});

const ENDPOINTS = [
  { node: "n1", address: "10.0.0.1", port: 81 },
  { node: "n2", address: "fd00::2", port: 82 },
];

test("a template gives a line for each endpoint, or its own for none", () => {
  const render = (text, endpoints) => renderEndpoints("t", text, endpoints);
  const template = "u {\n  {{#each}}\n  s {{ endpoint }};\n  {{/each}}\n  {{#none}}\n  down;\n  {{/none}}\n}\n";
  expect(render(template, ENDPOINTS)).toBe("u {\n  s 10.0.0.1:81;\n  s [fd00::2]:82;\n}\n");
  expect(render(template.replaceAll("\n", "\r\n"), [])).toBe("u {\r\n  down;\r\n}\r\n");
  expect(render("a={{#each}}{{node}}-{{port}} {{/each}}\nb\n", ENDPOINTS)).toBe("a=n1-81 n2-82 \nb\n");
});

test.each([
  ["{{#each}}\n{{adress}}{{/each}}", /t:2: {{adress}} is not known.*address/],
  ["{{#each}}{{/each}}\n\n{{port}}", "t:3: {{port}} must stand between"],
  ["{{#each}}{{port}}", "t:1: {{#each}} lacks its other half"],
  ["upstream {}", "it needs {{#each}}"],
])("the template %j is refused", (template, message) => {
  expect(() => renderEndpoints("t", template, [])).toThrow(message);
});

test("the file keeps its mode, and is put back when the reload turns it down", async () => {
  const folder = scratch();
  file("\ufeff{{#each}}{{port}} {{/each}}", "template", folder);
  chmodSync(file("old", "list", folder), 0o640);
  const endpoints = { a: { template: "template", file: "list", reload: ["grep", "82", "list"] } };
  const config = readAgentConfig(file({ endpoints }, "agent.jsonc", folder));
  const publish = (list, name = "a") => actForDeployment(config, { publish: name, endpoints: list }, asSelf);
  expect(await publish(ENDPOINTS)).toMatchObject({ status: "done" });
  expect(await publish(ENDPOINTS.slice(0, 1))).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("status 1"),
  });
  expect(await publish(ENDPOINTS, "constructor")).toMatchObject({ status: "refused" });
  expect([readFileSync(join(folder, "list"), "utf8"), statSync(join(folder, "list")).mode & 0o777]).toEqual([
    "81 82 ",
    0o640,
  ]);
  expect(readdirSync(folder).sort()).toEqual(["agent.jsonc", "list", "template"]);
});

const FROM = Date.parse("2027-06-07T00:00Z");
const minutesOf = (time) => (time - FROM) / 60_000;

test("a load file is read as a spreadsheet saves it, in any order", () => {
  const text =
    "\ufeffDemand\r\n\r\nTime;A (cores)\r\n07.06.2027 00:10;0,12\r\n07.06.2027 00:00;0,5\r\n07.06.2027 00:20;\r\n";
  const steps = readLoadFile(file(text), ["a"]).get("a");
  expect(steps.map(({ time, cores }) => [minutesOf(time), cores])).toEqual([
    [0, 0.5],
    [10, 0.12],
    [20, undefined],
  ]);
});

test("its time column may stand anywhere", () => {
  expect(readLoadFile(file("a,time\n2,2027-06-07\n"), ["a"]).get("a")).toEqual([{ time: FROM, cores: 2 }]);
});

test.each([
  ["time,shp\n2027-06-07,1\n", /:1: the config has no deployment "shp".*shop/],
  ["time,shop\n2027-06-07,-1\n", ':2: "-1" is no demand'],
  ["time,shop\n2027-06-07,50%\n", ':2: "50%" is no demand'],
  ["time,shop\n2027-06-07,1\n2027-06-07,2\n", ":3: line 2 gives shop another demand"],
  ["2027-06-07,1\n", 'it needs a header such as "time,shop"'],
])("the load %j is refused", (text, message) => {
  expect(() => readLoadFile(file(text), ["shop"])).toThrow(message);
});

async function simulated(config, load, hours) {
  const part = simulatedDeployments(config, load, FROM);
  const { power } = await simulate(config, FROM, FROM + hours * 3_600_000, [part]);
  return { power, counts: part.results().replicas.map(({ time, count }) => [minutesOf(time), count]) };
}

test("in a simulation, 0.12 cores take 8 replicas, which go five minutes after the load", async () => {
  const config = configWith({ requests: { cpu: 0.03 }, scale: { max: 10, targetCpuPercent: 50 } });
  const rows = [
    "time,a",
    "2027-06-07 00:00,0.001",
    "2027-06-07 00:20,0.12",
    "2027-06-07 00:30,",
    "2027-06-07 00:40,0.001",
  ];
  const { counts, power } = await simulated(config, file(rows.join("\n")), 1);
  expect(counts).toEqual([
    [0, 1],
    [20, 8],
    [45, 1],
  ]);
  expect(power).toHaveLength(1);
});

test("a replica is not sent from host to host for the sake of a protected one that cannot take it", async () => {
  const config = configWith({ requests: { cpu: 0.5 }, require: { apartFrom: ["a"] } }, {}, { protected: true });
  const { power } = await simulated(config, undefined, 2);
  expect(power.filter(({ node }) => node !== "n1")).toMatchObject([{ node: "n2", on: FROM }]);
});

test("the example's day wakes two more hosts, once each, and ends on one", async () => {
  const { counts, power } = await simulated(readCollectorConfig(example("collector.jsonc")), example("load.csv"), 24);
  expect(counts).toEqual([
    [0, 2],
    [450, 4],
    [720, 9],
    [845, 6],
    [1145, 2],
  ]);
  expect(power).toHaveLength(3);
  expect(power.filter(({ off }) => off === undefined)).toHaveLength(1);
  expect(readAgentConfig(example("web-agent.jsonc")).templates).toEqual(["frontend@.service"]);
  expect(readAgentConfig(example("balancer-agent.jsonc")).endpoints.frontend.template).toBe(
    example("frontend.conf.tmpl"),
  );
});
