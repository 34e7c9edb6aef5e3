import type { Endpoint } from "../../shared/deployments/notes.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { ReplicasConfig } from "../deployments/config.ts";
import { entryOf } from "../services/entries.ts";
import { publishEndpoints } from "./endpoints.ts";
import type { Launcher } from "./launcher.ts";
import { outcome, type Outcome } from "./outcome.ts";
import { controlReplica, type ReplicaOrder } from "./replicas.ts";

export type DeploymentOrder = { replicas: ReplicaOrder[] } | { publish: string; endpoints: Endpoint[] };

/** For replicas, the output is a JSON list with each one's fault, or an empty text. */
export async function actForDeployment(
  config: ReplicasConfig,
  order: DeploymentOrder,
  launcher: Launcher,
): Promise<Outcome> {
  if ("publish" in order) {
    const entry = entryOf(config.endpoints, order.publish);
    if (!entry) return outcome("refused", `the node's config has no ${order.publish} under "endpoints"`);
    return publishEndpoints(entry, order.endpoints, launcher).then(
      () => outcome("done", `${entry.file} has ${order.endpoints.length} endpoints`),
      (error: unknown) => outcome("failed", messageOf(error)),
    );
  }
  const faults: string[] = [];
  for (const replica of order.replicas) {
    const isAllowed = config.templates.includes(replica.template);
    const refusal = `the node's config has no ${replica.template} under "templates"`;
    faults.push(isAllowed ? await controlReplica(replica, launcher).then(() => "", messageOf) : refusal);
  }
  return outcome(
    "done",
    `${faults.filter((fault) => !fault).length} of ${faults.length} replicas`,
    JSON.stringify(faults),
  );
}
