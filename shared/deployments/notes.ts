export const REPLICAS_TOPIC = "replicas";

/** The system bus lets one connection follow 250 units. */
export const MOST_REPLICAS_A_NODE = 200;
export const TEMPLATE_NAME = /^\w[\w:.-]{0,199}@\.service$/;
export const DEPLOYMENT_NAME = /^[a-z\d][\w.-]{0,62}$/i;

/** In cores and bytes. 0 is no request, or no limit. */
export interface Size {
  cpu: number;
  memory: number;
}

/** What makes one replica. Its node keeps this, so that a collector which has forgotten it can adopt it. */
export interface ReplicaSpec {
  id: string;
  deployment: string;
  /** Such as `frontend@.service`. */
  template: string;
  /** Its port, if the deployment has ports. */
  instance: number;
  requests: Size;
  /** Stands for the settings that it was started with. */
  revision: string;
  /** How many rolling restarts came before it. */
  round: number;
}

/** A GET of `path` on the replica's port, or without a path a connection to it. */
export interface Readiness {
  path?: string | undefined;
  everyMs: number;
  timeoutMs: number;
  /** Only an address of the node's own is used. */
  address?: string | undefined;
}

export interface StartOrder {
  spec: ReplicaSpec;
  limits: Size;
  check?: Readiness | undefined;
}

export interface Endpoint {
  node: string;
  address: string;
  port: number;
}

export interface EndpointList {
  deployment: string;
  /** Grows with each change. */
  edition: number;
  endpoints: Endpoint[];
}

/** Each order may be repeated, and what is not named stays as it is. The node answers every note with a report. */
export interface Orders {
  start: StartOrder[];
  /** Ids. */
  stop: string[];
  lists: EndpointList[];
}

export const REPORTED_PHASES = ["starting", "ready", "unready", "failed", "stopping"] as const;

export interface ReplicaReport {
  /** What the node's own config allows. */
  templates: string[];
  replicas: { spec: ReplicaSpec; phase: (typeof REPORTED_PHASES)[number]; detail: string }[];
  /** The ids in the latest `stop` that do not run here. */
  stopped: string[];
  /** The deployments whose endpoints it writes to a file, with the edition that is in force. */
  follows: { deployment: string; edition: number; fault?: string | undefined }[];
}

export function unitOf({ template, instance }: Pick<ReplicaSpec, "template" | "instance">): string {
  return template.replace("@", `@${instance}`);
}
