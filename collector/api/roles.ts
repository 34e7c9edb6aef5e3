export const ROLES = ["viewer", "operator", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** Every route needs one scope. A user has all that their role reaches, and an API token those that it was given. */
export const SCOPES = {
  metrics: { role: "viewer", allows: "scrape /metrics" },
  read: { role: "viewer", allows: "see nodes, history, alerts, actions, rules and power" },
  account: { role: "viewer", allows: "change one's own password, and make and revoke one's own API tokens" },
  operate: { role: "operator", allows: "act on nodes and deployments, approve, acknowledge, silence and pause" },
  timetables: { role: "operator", allows: "enter, change and import classes" },
  slurm: { role: "operator", allows: "have the collector ask Slurm which nodes it has suspended and resumed" },
  jobs: { role: "operator", allows: "run code on the nodes that take jobs, cancel jobs and read their output" },
  rules: { role: "admin", allows: "change rules, which act on the whole fleet unattended" },
  fleet: { role: "admin", allows: "make join tokens, and label, rename or remove nodes" },
  access: { role: "admin", allows: "manage users, and everybody's sessions and API tokens" },
} as const satisfies Record<string, { role: Role; allows: string }>;
export type Scope = keyof typeof SCOPES;
export const SCOPE_NAMES = Object.keys(SCOPES) as Scope[];

export function scopesOf(role: Role): Scope[] {
  return SCOPE_NAMES.filter((scope) => ROLES.indexOf(SCOPES[scope].role) <= ROLES.indexOf(role));
}

/** Whoever changes something has to see it, so every scope but `metrics` and `slurm` brings `read`, and that brings `metrics`. */
export function withImplied(scopes: readonly Scope[]): Scope[] {
  const reads = scopes.some((scope) => scope !== "metrics" && scope !== "slurm");
  return SCOPE_NAMES.filter((scope) => scopes.includes(scope) || (reads && (scope === "read" || scope === "metrics")));
}
