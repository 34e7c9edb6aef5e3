import type { Core } from "../core.ts";
import { followingOf } from "./departures.ts";
import type { Deployment } from "./deployment.ts";
import type { Planner } from "./planner.ts";

const CRASHING = "wakeherd.deployment-crashing";
const SHORT = "wakeherd.deployment-short";
const STALE = "wakeherd.endpoints-stale";
const STRAY = "wakeherd.stray-replicas";
const CRASHES_TO_TELL = 3;
/** Long enough for a node to be woken. */
const SHORT_MS = 600_000;

/** Tells a person what deployments cannot mend. */
export class Alarms {
  readonly #core: Core;
  readonly #shortSince = new Map<Deployment, number>();

  constructor(core: Core) {
    this.#core = core;
  }

  update({ deployments, sites }: Planner, now: number): void {
    const { alerts, fleet } = this.#core;
    const open = new Set<string>();
    const raise = (rule: string, subject: string, level: "warn" | "alarm", message: string, node?: string): void => {
      const key = `${rule} ${subject}`;
      open.add(key);
      alerts.raise({ key, rule, level, message, node: node === undefined ? undefined : fleet.named(node)?.id });
    };
    for (const deployment of deployments.values()) {
      const { name, memory, tally } = deployment;
      const isShort = tally.available < memory.wanted;
      if (!isShort) this.#shortSince.delete(deployment);
      else if (!this.#shortSince.has(deployment)) this.#shortSince.set(deployment, now);
      const isLong = now - (this.#shortSince.get(deployment) ?? now) >= SHORT_MS;
      if (memory.crashes.count >= CRASHES_TO_TELL) {
        raise(CRASHING, name, "alarm", `the replicas of ${name} keep failing: ${memory.crashes.detail}`);
      } else if (isLong || (isShort && alerts.get(`${SHORT} ${name}`))) {
        const message = `${name} has long had fewer replicas than it wants; see \`wakeherd deployments show ${name}\``;
        raise(SHORT, name, tally.available === 0 ? "alarm" : "warn", message);
      }
      for (const site of deployment.followers) {
        const { fault } = followingOf(site, deployment);
        if (fault)
          raise(
            STALE,
            `${name} ${site.name}`,
            "alarm",
            `${site.name} cannot update the endpoints of ${name}: ${fault}`,
            site.name,
          );
      }
    }
    for (const { name, strays } of sites.values()) {
      if (strays.length === 0) continue;
      raise(
        STRAY,
        name,
        "warn",
        `${name} runs ${strays.slice(0, 5).join(", ")} for no deployment of its pool; stop them there`,
        name,
      );
    }
    alerts.endOthers([CRASHING, SHORT, STALE, STRAY], open, "resolved");
  }
}
