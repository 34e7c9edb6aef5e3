// Who may call each route, written out apart from the declarations, with a call that succeeds. They run in this order.
// A call is its `query`, `body` and path `params`, or a function that gives them from `world`, where `last(route)` is
// that route's answer and `api` asks the collector directly.
import { until } from "../support/daemons.ts";
import { PASSWORD } from "./server.ts";

const ANYONE = { role: "nobody" };
const READ = { role: "viewer", scope: "read" };
const ACCOUNT = { role: "viewer", scope: "account", changes: true };
const OPERATE = { role: "operator", scope: "operate", changes: true };
const TIMETABLES = { role: "operator", scope: "timetables", changes: true };
const JOBS = { role: "operator", scope: "jobs", changes: true };
const RULES = { role: "admin", scope: "rules", changes: true };
const FLEET = { role: "admin", scope: "fleet", changes: true };
const ACCESS = { role: "admin", scope: "access", changes: true };
const looking = (need) => ({ ...need, changes: false });

export const RULE = {
  name: "always",
  level: "advise",
  select: { nodes: "a,b" },
  conditions: { all: [{ fact: "load.one", operator: "greaterThanInclusive", value: 0 }] },
  event: { type: "run", params: { command: "greet" } },
};

const draft = { name: "draft.json", text: JSON.stringify({ ...RULE, name: "draft", level: "monitor" }) };
const pool = "lab";
const days = { pool, from: "2030-03-04" };
const csv = "title,date,start,end\nMaths,2030-03-05,09:00,10:00\n";
const cy = { name: "cy" };
const web = { name: "web" };

const proposalOn =
  (nodes) =>
  async ({ api }) => {
    const [{ id }] = await api("/actions", { query: { nodes, rule: "always" } });
    return { body: { ids: [id] } };
  };
const onceHealthy = async ({ api }) => {
  await api("/rules/level", { body: { rule: "always", level: "warn" } });
  await until("a host can be placed", () => api("/place", { body: { hosts: 1 } }));
  return { body: { hosts: 1 } };
};
const firstClass = async ({ api }) => ({ id: (await api("/classes", { query: days })).classes[0].id });

// oxfmt-ignore
export const table = [
  ["GET /api/session", ANYONE],
  ["POST /api/login", { ...ANYONE, changes: true }, async ({ linkSecret }) => ({ body: { secret: await linkSecret() } })],
  ["GET /health", ANYONE],
  ["GET /metrics", { role: "viewer", scope: "metrics" }],
  ["GET /api/openapi.json", READ],

  ["GET /api/nodes", READ],
  ["GET /api/nodes/{name}", READ, { params: { name: "a" } }],
  ["GET /api/domains", READ],
  ["GET /api/query", READ, { query: { fact: "load.one" } }],
  ["GET /api/matches", READ, { query: { search: "a" } }],
  ["GET /api/fleet", READ, { query: { facts: "load.one" } }],
  ["GET /api/readings", READ, { query: { node: "a" } }],
  ["GET /api/pushed", READ],
  ["GET /api/probe-facts", READ],
  ["GET /api/switches", READ],
  ["POST /api/doctor", looking(OPERATE), { body: { nodes: "a", within: "1ms" } }],

  ["GET /api/alerts", READ],
  ["GET /api/causes", READ],
  ["POST /api/acks", OPERATE, { body: { all: true, comment: "mine" } }],
  ["GET /api/acks", READ],
  ["POST /api/acks/undo", OPERATE, { body: { all: true } }],
  ["POST /api/notify/test", OPERATE, { body: {} }],
  ["GET /api/notify/receivers", READ],
  ["GET /api/notify/outbox", READ],

  ["POST /api/actions/approve/preview", looking(OPERATE), proposalOn("a")],
  ["POST /api/actions/approve", OPERATE, proposalOn("a")],
  ["POST /api/actions/reject", OPERATE, proposalOn("b")],
  ["POST /api/actions", OPERATE, { body: { nodes: "b", action: { type: "run", command: "greet" } } }],
  ["POST /api/actions/find", READ, ({ printed }) => ({ body: { ids: [printed.id] } })],
  ["GET /api/actions", READ],
  ["GET /api/cordons", READ],
  ["POST /api/silences", OPERATE, { body: { nodes: "a", rule: "always" } }],
  ["GET /api/silences", READ],
  ["POST /api/gate/pause", OPERATE, { body: { for: "1h" } }],
  ["GET /api/gate", READ],
  ["POST /api/gate/resume", OPERATE],
  ["DELETE /api/silences/{id}", OPERATE, ({ last }) => ({ params: last("POST /api/silences") })],

  ["GET /api/rules", READ],
  ["GET /api/rules/explain", READ, { query: { rule: "always", node: "a" } }],
  ["POST /api/rules/replay", READ, { body: { rule: "always", since: "1m" } }],
  ["GET /api/rules/vocabulary", READ],
  ["POST /api/rules/check", READ, { body: draft }],
  ["PUT /api/rules/file", RULES, { body: { ...draft, version: null } }],
  ["POST /api/rules/level", RULES, { body: { rule: "draft", level: "warn" } }],
  ["GET /api/rules/files", READ],
  ["GET /api/rules/file", READ, { query: { name: draft.name } }],
  ["DELETE /api/rules/file", RULES, ({ last }) => ({ query: { name: draft.name, version: last("GET /api/rules/file").version } })],

  ["POST /api/classes", TIMETABLES, { body: { pool, class: { date: days.from, start: "09:00", end: "10:00" } } }],
  ["POST /api/classes/import", TIMETABLES, { body: { pool, name: "term.csv", base64: btoa(csv) } }],
  ["GET /api/classes", READ, { query: days }],
  ["PUT /api/classes/{id}", TIMETABLES, async (world) => ({ params: await firstClass(world), body: { pool, class: { title: "Art" } } })],
  ["DELETE /api/classes/{id}", TIMETABLES, async (world) => ({ params: await firstClass(world), query: { pool } })],
  ["GET /api/classes/changes", READ, { query: { pool } }],
  ["DELETE /api/classes/changes/{id}", TIMETABLES, ({ last }) => ({ params: last("GET /api/classes/changes")[0], query: { pool } })],
  ["POST /api/jobs", JOBS, { body: { worker: "plain", command: ["tail", `--pid=${process.pid}`, "-f", "/dev/null"] } }],
  ["GET /api/jobs", READ],
  ["GET /api/jobs/{id}", READ, { params: { id: 1 } }],
  ["GET /api/jobs/{id}/output", looking(JOBS), { params: { id: 1 } }],
  ["DELETE /api/jobs/{id}", JOBS, { params: { id: 1 } }],
  ["GET /api/workers", READ],
  ["GET /api/desktops", READ],
  ["GET /api/power", READ],
  ["POST /api/slurm", { role: "operator", scope: "slurm" }, { body: { call: "resume", nodes: "a" } }],
  ["GET /api/power/pools", READ],
  ["GET /api/power/plan", READ],
  ["GET /api/energy", READ],

  ["GET /api/deployments", READ],
  ["GET /api/deployments/{name}", READ, { params: web }],
  ["GET /api/deployments/{name}/endpoints", READ, { params: web }],
  ["POST /api/deployments/{name}/scale", OPERATE, { params: web, body: { replicas: 0 } }],
  ["POST /api/deployments/{name}/restart", OPERATE, { params: web }],

  ["POST /api/place", looking(OPERATE), onceHealthy],
  ["POST /api/runs", OPERATE, { body: { program: "solver", wish: { hosts: 1 } } }],
  ["PUT /api/runs/{id}", OPERATE, ({ last }) => ({ params: last("POST /api/runs"), body: { state: "cancelled" } })],
  ["GET /api/runs", READ],

  ["POST /api/handover", OPERATE, { body: { domain: "lab" } }],
  ["POST /api/tokens", FLEET, { body: {} }],
  ["GET /api/tokens", looking(FLEET)],
  ["POST /api/tokens/revoke", FLEET, ({ last }) => ({ body: { token: last("POST /api/tokens").token } })],
  ["POST /api/nodes/label", FLEET, { body: { nodes: "a", set: { room: "b12" } } }],
  ["POST /api/nodes/approve", FLEET, { body: { nodes: "a" } }],
  ["POST /api/nodes/revoke", FLEET, { body: { nodes: "b" } }],
  ["POST /api/nodes/reclaim", FLEET, { body: { nodes: "b" } }],
  ["POST /api/nodes/rename", FLEET, { body: { nodes: "b", name: "c" } }],
  ["POST /api/nodes/remove", FLEET, { body: { nodes: "c" } }],

  ["POST /api/users", ACCESS, { body: { ...cy, password: PASSWORD } }],
  ["GET /api/users", looking(ACCESS)],
  ["PUT /api/users/{name}/role", ACCESS, { params: cy, body: { role: "operator" } }],
  ["PUT /api/users/{name}/password", ACCESS, { params: cy, body: { password: PASSWORD } }],
  ["DELETE /api/users/{name}/sessions", ACCESS, { params: cy }],
  ["DELETE /api/users/{name}", ACCESS, { params: cy }],
  ["POST /api/api-tokens", ACCOUNT, { body: { name: "mine" } }],
  ["GET /api/api-tokens", looking(ACCOUNT)],
  ["DELETE /api/api-tokens/{name}", ACCOUNT, { params: { name: "mine" } }],
  // A session is refused here whatever its role.
  ["POST /api/login-links", { scope: "read", changes: true }],

  ["GET /api/events", READ],
  ["GET /api/timeline", READ],

  // Each of these ends its caller's session.
  ["PUT /api/password", ACCOUNT, { body: { current: PASSWORD, password: PASSWORD } }],
  ["POST /api/logout", ANYONE],
  ["DELETE /api/sessions", ACCESS],
];
