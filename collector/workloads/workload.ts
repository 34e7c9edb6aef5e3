/** How a node stands with its workload manager. */
export interface Standing {
  /** `withheld` is a state that only an administrator sets, and that Wakeherd never undoes. */
  state: "enabled" | "disabled" | "withheld";
  /** How many jobs, machines or pods it has. */
  running: number;
}

export interface Survey {
  /** A node that the manager does not know is left out. */
  nodes: ReadonlyMap<string, Standing>;
  /** How much work has no node yet, if the manager tells. */
  waiting: number | undefined;
}

/** All that a pool knows of whatever places work on its nodes. A call that fails rejects with the cause. */
export interface WorkloadManager {
  survey(nodes: readonly string[], signal: AbortSignal): Promise<Survey>;
  /** Stops new work from going to the node. */
  cordon(node: string, signal: AbortSignal): Promise<void>;
  /** Asks for the node's work to be moved, where the operator allows that. Only a survey shows that it has gone. */
  drain(node: string, signal: AbortSignal): Promise<void>;
  uncordon(node: string, signal: AbortSignal): Promise<void>;
}
