import { setTimeout } from "node:timers/promises";
import type { Host } from "./host.ts";
import { unlessGone, type KubernetesCluster } from "./kubernetes-cluster.ts";

interface Pod {
  metadata: { name: string; deletionTimestamp?: string };
  spec: { nodeName?: string };
  status: { phase: string };
}

/**
 * Stands in for the hosts' kubelets, which need a container runtime. A node is ready while its host is on, and only then
 * do its pods start and stop. Returns the function that ends it, which throws what went wrong.
 */
export function runKubelets(cluster: KubernetesCluster, hosts: readonly Host[]): () => Promise<void> {
  const reported = new Map<Host, boolean>();
  const stop = new AbortController();
  const turn = async () => {
    for (const host of hosts.filter((each) => reported.get(each) !== each.on)) {
      reported.set(host, host.on);
      const now = new Date().toISOString();
      const ready = {
        type: "Ready",
        status: host.on ? "True" : "Unknown",
        lastHeartbeatTime: now,
        lastTransitionTime: now,
      };
      await cluster.patch(`/api/v1/nodes/${host.name}/status`, { status: { conditions: [ready] } });
    }
    for (const { metadata, spec, status } of (await cluster.get<{ items: Pod[] }>("/api/v1/pods")).items) {
      if (!hosts.some(({ name, on }) => on && name === spec.nodeName)) continue;
      if (metadata.deletionTimestamp) await cluster.remove(metadata.name);
      else if (status.phase === "Pending") {
        const running = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
        await cluster
          .patch(`/api/v1/namespaces/default/pods/${metadata.name}/status`, { status: running })
          .catch(unlessGone);
      }
    }
  };
  const loop = async () => {
    while (!stop.signal.aborted) await Promise.all([turn(), setTimeout(400)]);
  };
  const running = loop();
  return () => {
    stop.abort();
    return running;
  };
}
