import { LOST_SIGHT_RULE } from "../../shared/alert.ts";

export function alarm(rule, node, changes = {}) {
  return {
    key: `${rule} ${node}`,
    rule,
    node,
    instance: {},
    level: "alarm",
    state: "firing",
    since: 1_800_000_000_000,
    firedAt: 1_800_000_000_000,
    message: `${rule} fired`,
    evidence: [],
    ...changes,
  };
}

export function nodeDown(node, value = "down", changes = {}) {
  return alarm("node-down", node, { evidence: [{ fact: "node.state", params: {}, value }], ...changes });
}

function partDown(fact, node, name, changes) {
  const evidence = [{ fact, params: { name }, value: false }];
  return alarm(name, node, { instance: { name }, evidence, ...changes });
}

export const serviceDown = (node, name, changes) => partDown("service.up", node, name, changes);
export const checkDown = (node, name, changes) => partDown("check.up", node, name, changes);

export function lostSight(domain) {
  return alarm(LOST_SIGHT_RULE, undefined, { key: `lost ${domain ?? "fleet"}`, domain });
}

/** From `{ web: ["db"] }`, and checks as `{ shop: "web" }`. */
export function offer(services, checks = {}) {
  return {
    services: Object.entries(services).map(([name, dependsOn]) => ({ name, dependsOn, startTimeMs: 0 })),
    checks: Object.entries(checks).map(([name, service]) => ({ name, service })),
    commands: [],
    reboot: false,
  };
}
