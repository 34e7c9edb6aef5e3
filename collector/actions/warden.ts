import type { Action } from "../../shared/action.ts";
import { dryRun, firstObjection, paused, silenced, storm, unjournalled, untouchable } from "./checks.ts";
import type { Driver } from "./driver.ts";
import { newJob } from "./job.ts";
import { kindOf } from "./kinds/list.ts";
import type { ActionJson } from "./record.ts";
import { Effects, Turn } from "./turn.ts";
import type { GateNode } from "./world.ts";

const ASKED = [untouchable, paused, dryRun, unjournalled];
const AUTOMATIC = [...ASKED, silenced, storm];
const START: Action = { type: "start", service: "a replica" };

/** The gate for a controller that keeps its own budget and tries, and gives its own orders: that of deployments. */
export class Warden {
  readonly #driver: Driver;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  /** Why nothing may be started or stopped on the node now. What was `asked` for passes what a person passes. */
  objection(node: GateNode, asked: boolean): string | undefined {
    const job = newJob({ id: "", node: node.id, nodeName: node.name, plan: { steps: [START], escalation: [] } });
    const turn = new Turn(this.#driver.moment(), new Effects(), () => "");
    return firstObjection(asked ? ASKED : AUTOMATIC, { ground: this.#driver.gate, turn, job, node, actions: [START] })
      ?.reason;
  }

  /** Whether the machine has been told to go. While such an action waits for its drain, replicas must be free to leave. */
  isTakingAway(node: GateNode): boolean {
    for (const { flight } of this.#driver.gate.flights.on(node.id) ?? []) {
      const step = flight?.phase === "sent" || flight?.phase === "away" ? flight.steps[flight.index] : undefined;
      if (step && step.type !== "notify" && kindOf(step).power && !kindOf(step).restores) return true;
    }
    return false;
  }

  /** Adds what has ended to the action log. */
  record(entry: Omit<ActionJson, "id" | "rule" | "facts">): void {
    const turn = this.#driver.gate.turn(this.#driver.moment());
    turn.effects.entries.add({ id: turn.newId(), rule: null, facts: [], ...entry });
    this.#driver.decideSoon();
  }
}
