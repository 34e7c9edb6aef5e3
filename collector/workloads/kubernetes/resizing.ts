import type { Resources } from "../workload.ts";
import { raise, requestsOf, type Quantities, type SizedSpec } from "./requests.ts";

interface Granted {
  allocatedResources?: Quantities;
  resources?: { requests?: Quantities };
}

export interface SizedStatus {
  conditions?: { type: string; status: string; reason?: string }[];
  containerStatuses?: (Granted & { name: string })[];
  initContainerStatuses?: (Granted & { name: string })[];
}

/** While a pod is resized in place, the scheduler sets aside the most that it asks for, was granted or still has. */
export function heldBy(spec: SizedSpec, status: SizedStatus = {}): Resources {
  const { conditions, containerStatuses = [], initContainerStatuses = [] } = status;
  const resize = conditions?.find(({ type }) => type === "PodResizePending" || type === "PodResizeInProgress");
  if (!resize) return requestsOf(spec);
  const statuses = [...containerStatuses, ...initContainerStatuses];
  const going = (by: (granted: Granted) => Quantities | undefined): Resources => {
    const [containers = [], initContainers] = [spec.containers, spec.initContainers].map((list) =>
      list?.map((container: SizedSpec["containers"][number] & { name?: string }) => {
        const requests = by(statuses.find(({ name }) => name === container.name) ?? {});
        return requests ? { ...container, resources: { requests } } : container;
      }),
    );
    return requestsOf({ ...spec, containers, initContainers });
  };
  const allocated = going(({ allocatedResources }) => allocatedResources);
  const actual = going(({ resources, allocatedResources }) => resources?.requests ?? allocatedResources);
  const isInfeasible = conditions!.some(({ type, reason }) => type === "PodResizePending" && reason === "Infeasible");
  return raise(raise({ ...allocated }, actual), isInfeasible ? {} : requestsOf(spec));
}
