import type { DeploymentDetailJson, DeploymentJson } from "../../collector/deployments/json.ts";
import { changeText, countText, sizeText } from "../../collector/deployments/wording.ts";
import { localTime } from "../local-time.ts";
import { printFields, printLine, printTable } from "../output.ts";

const DECISIONS_SHOWN = 5;

export function printDeployments(all: readonly DeploymentJson[]): void {
  printTable(
    all,
    {
      NAME: ({ name }) => name,
      POOL: ({ pool }) => pool,
      STATE: ({ state }) => state,
      READY: ({ ready, wanted }) => `${ready}/${wanted}`,
      COUNT: countText,
      REASON: ({ waitsFor, verdict, lastDecision }) => waitsFor[0] ?? (verdict || lastDecision?.reason),
    },
    'The collector\'s config has no "deployments".',
  );
}

export function printDecisions(decisions: DeploymentDetailJson["decisions"]): void {
  printTable(
    decisions,
    { TIME: ({ time }) => localTime(time), DECISION: changeText, REASON: ({ reason }) => reason },
    "It has decided nothing yet.",
  );
}

export function printDeployment(deployment: DeploymentDetailJson): void {
  const { name, unit, pool, state, ready, wanted, keep, verdict, waitsFor, requests, vertical, endpointFiles } =
    deployment;
  const files = endpointFiles.map(
    ({ node, current, fault }) => `${node} (${fault ?? (current ? "current" : "behind")})`,
  );
  printFields([
    ["Deployment", `${name}: ${unit} in the pool ${pool}`],
    ["State", `${state}, with ${ready} of ${wanted} ready; its budget keeps ${keep}`],
    ["Waits for", waitsFor.join("; ")],
    ["Count", countText(deployment)],
    ["Scaling", verdict],
    ["Requests", sizeText(requests)],
    ["Recommended", `${sizeText(vertical.recommended) || "nothing yet"} (mode ${vertical.mode})`],
    ["Endpoint files", files.join(", ")],
  ]);
  printLine("");
  printTable(
    deployment.replicas,
    {
      UNIT: (replica) => replica.unit,
      NODE: ({ node }) => node,
      STATE: (replica) => replica.state,
      USES: ({ use }) => sizeText(use) || undefined,
      DETAIL: ({ detail }) => detail || undefined,
    },
    "It has no replicas.",
  );
  printLine("");
  printDecisions(deployment.decisions.slice(-DECISIONS_SHOWN));
}
