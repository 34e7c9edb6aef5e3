import { once } from "node:events";
import { createServer } from "node:http";
import { Validator } from "@seriousme/openapi-schema-validator";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WebSocket } from "ws";
import { JOB_USER } from "../queue/account.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { answerFaults, bodyFaults, shipped } from "./answer-check.ts";
import { RULE, table } from "./role-table.ts";
import { bearer, pageHeaders, PASSWORD } from "./server.ts";

const ROLES = ["nobody", "viewer", "operator", "admin"];
const SCOPES = ["metrics", "read", "account", "operate", "timetables", "slurm", "jobs", "rules", "fleet", "access"];
const [HOOK_SECRET, OUTPUT_SECRET] = ["hook-s3cret", "output-s3cret"];

let fleet, url, printed;
/** It fails, so that notices wait and its errors are shown. */
const hook = createServer((request, response) => response.writeHead(503, request.url).end(request.url));
const callers = [];
const answers = new Map();
const secrets = [PASSWORD, HOOK_SECRET];
const api = (route, call) => fleet.api(route, call);
const newLink = async () => (await api("/login-links", { method: "POST" })).url.split("/#login=");
const linkSecret = async () => (await newLink())[1];

async function send(route, headers, { params, query, body } = {}) {
  const [method, pattern] = route.split(" ");
  const path = pattern.replaceAll(/\{(\w+)\}/g, (_, name) => encodeURIComponent(params[name]));
  const sent = { method, headers, ...(body && { body: JSON.stringify(body) }) };
  const response = await fetch(`${url}${path}?${new URLSearchParams(query).toString()}`, sent);
  const { status, headers: got } = response;
  return { status, type: got.get("content-type"), cookies: got.getSetCookie(), text: await response.text() };
}

async function logIn(name) {
  const { cookies, text } = await send("POST /api/login", {}, { body: { name, password: PASSWORD } });
  return pageHeaders(cookies, JSON.parse(text));
}

beforeAll(async () => {
  await once(hook.listen(0, "127.0.0.1"), "listening");
  const env = { HOOK: `http://127.0.0.1:${hook.address().port}/${HOOK_SECRET}` };
  const receivers = { hook: { type: "webhook", url: { env: "HOOK" } } };
  // One pool's node never joins and the other's is kept awake, so nothing is ever switched.
  const pools = { lab: { nodes: "ghost" }, batch: { nodes: "a", keepAwake: 1 } };
  const deployments = { web: { unit: "web@.service", pool: "lab", replicas: 0, ports: "8001-8002" } };
  const config = {
    pools,
    deployments,
    workers: { plain: { pool: "batch" } },
    notify: { receivers, groupWait: "20ms" },
  };
  fleet = await LoopbackFleet.start({ config, env, rules: { "always.json": RULE } });
  [url] = await newLink();
  const agent = {
    domain: "lab",
    config: {
      interval: "1s",
      probes: ["load"],
      commands: { greet: { run: ["echo", OUTPUT_SECRET] } },
      jobs: { workers: ["plain"], user: JOB_USER },
    },
  };
  await fleet.join(["a", "b"], agent);
  fleet.agent("b", { ...agent, domain: "spare" });

  callers.push({ name: "nobody", role: "nobody", headers: {} });
  for (const role of ROLES.slice(1)) {
    await api("/users", { body: { name: role, role, password: PASSWORD } });
    callers.push({ name: role, role, headers: await logIn(role) });
  }
  for (const scope of SCOPES) {
    const { token } = await api("/api-tokens", { body: { name: scope, scopes: [scope] } });
    callers.push({ name: `token:${scope}`, scope, headers: bearer(token) });
    secrets.push(token);
  }
  secrets.push(fleet.token, ...callers.flatMap(({ headers }) => headers["wakeherd-key"] ?? []));

  await api("/actions", { body: { nodes: "b", action: { type: "run", command: "greet" } } });
  printed = await until("the command has run", async () =>
    (await api("/actions")).find(({ output, outcome }) => output && outcome === "succeeded"),
  );
  await until("a takes jobs", async () => (await api("/workers")).types[0].nodes === 1);
  await until("both nodes have a proposal", async () => (await api("/gate")).proposed === 2);
  await until(
    "the namesake is up",
    async () => (await api("/nodes")).filter(({ state }) => state === "up").length === 3,
  );
  await until("the aggregator has a successor", async () => (await api("/domains"))[0].successors.length > 0);
});

afterAll(() => fleet.end().then(() => hook.close()));

function isAllowed(caller, { role, scope }) {
  if (role === "nobody") return true;
  if (caller.role) return role !== undefined && ROLES.indexOf(caller.role) >= ROLES.indexOf(role);
  if (caller.scope === "slurm") return scope === "slurm";
  return scope === caller.scope || scope === "metrics" || (scope === "read" && caller.scope !== "metrics");
}

const lastEvent = async () => (await api("/events", { query: { limit: 1 } }))[0].id;
const authorsAfter = async (after) => [
  ...new Set((await api("/events", { query: { after } })).flatMap(({ actor }) => actor ?? [])),
];

test("the shipped OpenAPI file is valid, is the one that is served, and has exactly the table's routes", async () => {
  expect(await new Validator().validate(structuredClone(shipped))).toEqual({ valid: true });
  const served = await api("/openapi.json");
  expect(served).toEqual(shipped);
  const declared = Object.entries(served.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(declared.toSorted()).toEqual(table.map(([route]) => route).toSorted((a, b) => (a < b ? -1 : 1)));
});

test("the WebSocket takes every role and every scope but metrics and slurm, and shows none of them a secret", async () => {
  for (const caller of callers) {
    const socket = new WebSocket(`${url.replace("http", "ws")}/api/live`, { headers: caller.headers });
    const seen = await new Promise((resolve) => {
      socket.on("error", () => {}).on("unexpected-response", (_, response) => resolve(`status ${response.statusCode}`));
      socket.on("open", () => socket.send('{"actions":{}}'));
      socket.on("message", (data: Buffer) => data.includes('"topic":"actions"') && resolve(data.toString()));
    });
    socket.terminate();
    const refusal = { nobody: "status 401", "token:metrics": "status 403", "token:slurm": "status 403" }[caller.name];
    expect(seen, caller.name).toContain(refusal ?? printed.reason);
    expect(seen).not.toContain(OUTPUT_SECRET);
  }
});

test("a command's output is for those who may run it", async () => {
  const seeing = [];
  for (const { name, headers } of callers) {
    if ((await send("GET /api/actions", headers)).text.includes(OUTPUT_SECRET)) seeing.push(name);
  }
  expect(seeing).toEqual(["operator", "admin", "token:operate"]);
});

test.each(table.map(([route, need, call]) => ({ route, need, call })))("$route", async ({ route, need, call }) => {
  const world = { api, linkSecret, printed, last: (other) => JSON.parse(answers.get(other)) };
  const input = () => (typeof call === "function" ? call(world) : call);
  const given = await input();
  expect(bodyFaults(route, given?.body)).toEqual([]);
  const before = await lastEvent();
  for (const caller of callers.filter((each) => !isAllowed(each, need))) {
    const answer = await send(route, caller.headers, given);
    expect(answer.status, caller.name).toBe(caller.name === "nobody" ? 401 : 403);
    expect(answerFaults(route, answer)).toEqual([]);
  }
  expect(await authorsAfter(before)).toEqual([]);

  const [least, ...others] = callers.filter((each) => isAllowed(each, need));
  const answer = await send(route, least.headers, given);
  expect(answer.status, answer.text).toBe(200);
  expect(answerFaults(route, answer)).toEqual([]);
  answers.set(route, answer.text);
  const author = least.name === "nobody" ? "browser:local" : least.name;
  expect(await authorsAfter(before)).toEqual(need.changes ? [author] : []);
  const hidden = least.role === "operator" ? secrets : [...secrets, OUTPUT_SECRET];
  expect(hidden.filter((secret) => answer.text.includes(secret))).toEqual([]);

  // The change has been made, so for the others it may be refused as a repeat, but not for who they are.
  for (const caller of others) {
    const { status } = await send(route, caller.headers, need.role === "nobody" ? await input() : given);
    expect(status, caller.name).toBeOneOf(need.changes ? [200, 400, 409] : [200]);
  }
  if (route !== "PUT /api/password" && route !== "POST /api/logout") return;
  for (const caller of callers.slice(1, ROLES.length)) {
    expect((await send("GET /api/nodes", caller.headers)).status).toBe(401);
    caller.headers = await logIn(caller.name);
  }
});

test("no secret is in the collector's log or its events", async () => {
  const record = fleet.collector.output + JSON.stringify(await api("/events", { query: { limit: 10_000 } }));
  const made = ["POST /api/tokens", "POST /api/api-tokens"].map((route) => JSON.parse(answers.get(route)).token);
  expect([...secrets, ...made, OUTPUT_SECRET].filter((secret) => record.includes(secret))).toEqual([]);
});

test("events are found by their author, and followed from an id", async () => {
  const byAdmin = await api("/events", { query: { actor: "admin" } });
  expect(new Set(byAdmin.map(({ actor }) => actor))).toEqual(new Set(["admin"]));
  expect((await api("/events", { query: { after: 2, limit: 2 } })).map(({ id }) => id)).toEqual([3, 4]);
});
