import type { Orders, ReplicaReport } from "../../shared/deployments/notes.ts";
import { messageOf } from "../../shared/refusal.ts";
import { asSelf } from "../effectors/launcher.ts";
import { outcome, type Outcome } from "../effectors/outcome.ts";
import { askRootEffector } from "../effectors/root-client.ts";
import type { ErrandContext } from "../errands.ts";
import type { DeploymentOrder } from "../effectors/deployments.ts";
import { EndpointFiles } from "./endpoint-files.ts";
import { replicasProbe } from "./probe.ts";
import { Replicas } from "./replicas.ts";

/** A report is sent at each change. This is for one that was lost on its way. */
const REPEAT_MS = 30_000;

/** The node's part in deployments. It does nothing unasked, so all stays as it is while the collector is away. */
export class Hosting {
  readonly #context: ErrandContext;
  readonly #closing = new AbortController();
  readonly #replicas: Replicas;
  readonly #files: EndpointFiles;
  readonly #repeat = setInterval(() => this.report(), REPEAT_MS).unref();
  #isReportDue = false;

  constructor(context: ErrandContext) {
    const { config, sysfs, log } = (this.#context = context);
    const effect = (order: DeploymentOrder): Promise<Outcome> =>
      this.#effect(order).catch((error: unknown) => outcome("failed", messageOf(error)));
    const changed = (): void => this.report();
    this.#replicas = new Replicas({ ...context, templates: config.templates, effect, changed });
    this.#files = new EndpointFiles(Object.keys(config.endpoints), { effect, changed, log });
    if (config.templates.length > 0) context.addProbe(replicasProbe(this.#replicas, sysfs, config.interval));
  }

  obey({ start, stop, lists }: Orders): void {
    this.#replicas.obey(start, stop);
    for (const list of lists) this.#files.publish(list);
    this.report();
  }

  /** Changes that come together share a report. */
  report(): void {
    if (this.#isReportDue) return;
    this.#isReportDue = true;
    setImmediate(() => {
      this.#isReportDue = false;
      const replicas = this.#replicas.report();
      if (!replicas || this.#closing.signal.aborted) return;
      const { templates } = this.#context.config;
      this.#context.tell({ templates, ...replicas, follows: this.#files.report() } satisfies ReplicaReport);
    });
  }

  close(): void {
    this.#closing.abort();
    clearInterval(this.#repeat);
    this.#replicas.close();
    this.#files.close();
  }

  async #effect(order: DeploymentOrder): Promise<Outcome> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    const socket = process.env.WAKEHERD_EFFECTOR;
    if (socket) return askRootEffector(socket, order, signal);
    return (await import("../effectors/deployments.ts")).actForDeployment(this.#context.config, order, asSelf);
  }
}
