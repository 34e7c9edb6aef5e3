// What the benchmark `routes` asks of a collector. Each call can be repeated.

export interface Call {
  method: string;
  path: string;
  /** What sets it apart from other calls of its route. */
  note?: string;
  query?: Record<string, string>;
  /** It is given the number of the trial, so that each really changes something. */
  body?: (trial: number) => unknown;
  /** How long a change's work may go on after its answer, as when it is written to disk or told to a manager. */
  aftermathMs?: number;
}

interface OpenApi {
  paths: Record<string, { get?: { parameters?: { name: string; in: string; required?: boolean }[] } }>;
}

export const [POOL, DEPLOYMENT, WORKER, REAL_NODE] = ["lab", "web", "plain", "real"];
export const rangeOf = (nodes: number): string => `generated[0-${nodes - 1}]`;

/** For a parameter that must be given: by its name, or by its route's first part and its name. */
const required: Record<string, string | undefined> = {
  pool: POOL,
  node: "generated1",
  fact: "cpu.busyPercent",
  rule: "rule-0",
  "nodes name": "generated1",
  "rules name": "fifty.json",
  "deployments name": DEPLOYMENT,
  "jobs id": "1",
};

/** Every GET route that the collector declares, with only the parameters that it demands. */
export function everyGet({ paths }: OpenApi): Call[] {
  return Object.entries(paths).flatMap(([pattern, { get }]) => {
    if (!get) return [];
    const call = { method: "GET", path: pattern, query: {} };
    for (const { name, in: place } of get.parameters?.filter((each) => each.required) ?? []) {
      const value = required[`${pattern.split("/")[2]} ${name}`] ?? required[name];
      if (value === undefined) throw new Error(`GET ${pattern} needs a value for ${name} in route-calls.ts`);
      if (place === "path") call.path = call.path.replace(`{${name}}`, value);
      else call.query[name] = value;
    }
    return call;
  });
}

const get = (path: string, query: Record<string, string>): Call => {
  return { method: "GET", path: `/api${path}`, query, note: Object.keys(query).join(", ") };
};
const post = (path: string, note: string, body: Call["body"], aftermathMs = 300): Call => {
  return { method: "POST", path: `/api${path}`, note, body, aftermathMs };
};

/** The main changes. They come first, so that the lists that are read afterwards have something in them. */
export function changes(size: number): Call[] {
  const nodes = rangeOf(size);
  const cordon = (trial: number) => ({ type: trial % 2 === 0 ? "cordon" : "uncordon" });
  const lesson = (trial: number) => ({ date: `2040-03-1${trial}`, start: "09:00", end: "10:00" });
  return [
    post("/actions", "preview of all nodes", () => ({ nodes, action: { type: "reboot" }, dryRun: true })),
    post("/actions", "cordon one node", (trial) => ({ nodes: "generated1", action: cordon(trial) })),
    post("/actions", "cordon all nodes", (trial) => ({ nodes, action: cordon(trial) }), 4000),
    post("/nodes/label", "one node", (trial) => ({ nodes: "generated1", set: { seat: `s${trial}` } })),
    post("/nodes/label", "all nodes", (trial) => ({ nodes, set: { room: `r${trial}` } })),
    post("/nodes/approve", "all nodes", () => ({ nodes })),
    post("/silences", "all nodes", (trial) => ({ nodes, rule: `rule-${trial}` })),
    post("/gate/pause", "", () => ({ for: "1h" })),
    post("/gate/resume", "", () => ({})),
    post("/rules/level", "", (trial) => ({ rule: "rule-0", level: trial % 2 === 0 ? "warn" : "monitor" })),
    post("/rules/replay", "", () => ({ rule: "rule-0", since: "5m" })),
    post("/classes", "", (trial) => ({ pool: POOL, class: lesson(trial) })),
    post("/tokens", "", () => ({})),
  ];
}

/** What the page and the command ask of some GET routes beyond the plain call. */
export const searches: Call[] = [
  get("/fleet", { facts: "cpu.busyPercent,memory.usedPercent", sort: "cpu.busyPercent", group: "domain" }),
  get("/matches", { search: "cpu>50 hall" }),
  get("/timeline", { search: "nowhere" }),
  get("/query", { fact: "cpu.busyPercent", aggregate: "mean" }),
];

/** The commands that read from a collector, and those that only rehearse. */
export function commandLines(size: number): string[] {
  return [
    "nodes",
    "nodes --json",
    "nodes --fact cpu,memory --sort cpu",
    "top",
    "node show generated1",
    `node processes ${REAL_NODE}`,
    "domains",
    "alerts",
    "events",
    "actions",
    "cordons",
    "query cpu.busyPercent --node generated1",
    "facts",
    "pushed",
    "gate",
    "power",
    "energy",
    `classes list ${POOL}`,
    "deployments",
    "jobs list",
    "rules list",
    "rules explain rule-0 generated1",
    "token list",
    "api-token list",
    "user list",
    "notify receivers",
    "notify outbox",
    "silence --list",
    "ack --list",
    `drain ${rangeOf(size)} --dry-run`,
  ];
}
