import { EventEmitter } from "node:events";
import { type Action, type CommandResult, targetKey } from "../../shared/action.ts";
import type { Alert, AlertEnding } from "../../shared/alert.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Report } from "../../shared/rules/local.ts";
import { iso } from "../../shared/time-text.ts";
import type { Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { CordonLine } from "../pools/cordon-line.ts";
import { actionRoutes } from "./action-routes.ts";
import type { Pause } from "./checks.ts";
import { cordonDesk } from "./cordon-desk.ts";
import { cordonsRoute } from "./cordon-routes.ts";
import { Driver, type ActionOptions } from "./driver.ts";
import { CHECK_GUARDS_EVERY_MS, reportEmptyGuards } from "./empty-guards.ts";
import { SWEEP_MS } from "./gate.ts";
import { gateRoutes } from "./gate-routes.ts";
import type { Person } from "./job.ts";
import type { LogFilter } from "./journal.ts";
import type { ActionJson } from "./record.ts";
import { previewApproval } from "./requests.ts";
import { foresee, type RuleWish } from "./requests.ts";
import type { Silence } from "./silences.ts";
import { Scheduler } from "./scheduler.ts";
import { causeKeyOf } from "./turn.ts";
import { Warden } from "./warden.ts";

const restartOf = (service: string): Action => ({ type: "restart", service });

/** The gate and its journal in a running collector. `hush` says that a silence or window began or ended. */
export class Actions extends EventEmitter<{ change: [ActionJson]; hush: [] }> {
  readonly routes: Route[];
  readonly scheduler: Scheduler;
  readonly warden: Warden;
  readonly cordons: CordonLine;
  readonly #core: Core;
  readonly #driver: Driver;
  readonly #stop: () => void;

  constructor(core: Core, options: ActionOptions) {
    super();
    this.#core = core;
    this.#driver = new Driver(core, options, {
      change: (entry) => this.emit("change", entry),
      hush: () => this.emit("hush"),
    });
    this.scheduler = new Scheduler(this.#driver, options.timeZone);
    this.cordons = cordonDesk(this.#driver);
    this.warden = new Warden(this.#driver);
    this.routes = [...actionRoutes(core, this.#driver), ...gateRoutes(core, this.#driver), cordonsRoute(this.#driver)];
    this.#stop = listen(core, options, this.#driver);
  }

  /** The latest entries of the action log, oldest first. */
  recent(limit: number, filter: Omit<LogFilter, "limit"> = {}): ActionJson[] {
    return this.#driver.journal.list({ ...filter, limit });
  }

  /** Whether a silence or maintenance window covers an alert. One on a rule also covers the alarms that it leads to. */
  silenced(alert: Alert): boolean {
    const { fleet, alerts } = this.#core;
    const node = fleet.get(alert.node);
    const covers = (rule: string | undefined): boolean =>
      this.#driver.gate.silences.covering(Date.now(), rule, node, alert.domain) !== undefined;
    return covers(alert.rule) || covers(alerts.get(causeKeyOf(alert))?.rule ?? alert.rule);
  }

  /** The pause and the silences that are in force. */
  holds(): { pause: Pause | undefined; silences: Silence[] } {
    const { pause, silences } = this.#driver.gate;
    return { pause, silences: silences.list(Date.now()).silences };
  }

  previewApproval(ids: readonly string[], person: Person): ActionJson[] {
    this.#driver.decide();
    return previewApproval(this.#driver.gate, this.#driver.moment(), ids, person);
  }

  foresee(wishes: readonly RuleWish[]): ActionJson[] {
    this.#driver.decide();
    return foresee(this.#driver.gate, this.#driver.moment(), wishes);
  }

  underBudget(node: FleetNode, service: string): boolean {
    return this.#driver.gate.budgets.cover(node, [restartOf(service)]);
  }

  /** Logs a local restart, once for each key, and says whether it is on disk, so that the agent may forget it. */
  recordLocal(node: FleetNode, { key, rule, service, time, outcome, reason, facts }: Report): boolean {
    const { gate, journal } = this.#driver;
    const { database } = this.#core;
    if (!database.flush()) return false;
    if (journal.hasLocal(node.id, key)) return true;
    const moment = this.#driver.moment();
    const turn = gate.turn(moment);
    const id = turn.newId();
    const asked = { id, time: iso(time), rule, by: `rule ${rule}, on the node`, node: node.name };
    turn.effects.entries.add({ ...asked, action: "restart", target: service, outcome, code: "local", reason, facts });
    if (outcome !== "refused") {
      gate.tries.add(node.id, targetKey(restartOf(service)), time - moment.wall + moment.now, moment.now);
    }
    journal.keepLocal(node.id, key, id);
    this.#driver.decide();
    return database.flush();
  }

  close(): void {
    this.#stop();
    this.#driver.close();
  }
}

/** Tells the gate what happens in the collector, until the function that it returns is called. */
function listen(core: Core, { commands, config }: ActionOptions, driver: Driver): () => void {
  const { alerts, fleet } = core;
  const { gate } = driver;
  const onAlert = (alert: Alert): void => {
    gate.alertChanged(alert);
    driver.decideSoon();
  };
  const onEnd = (alert: Alert, ending: AlertEnding): void => {
    gate.alertEnded(alert, ending);
    driver.decideSoon();
  };
  const onNode = (node: FleetNode): void => {
    gate.nodeChanged(node.id, driver.moment().now);
    driver.decideSoon();
  };
  const onSamples = (node: FleetNode): void => {
    if (gate.readingsCame(node.id)) driver.decideSoon();
  };
  const onResult = (node: NodeId, result: CommandResult): void => {
    gate.answered(node, result, driver.moment().now);
    driver.decideSoon();
  };
  alerts.on("change", onAlert).on("end", onEnd);
  fleet.on("change", onNode).on("state", onNode).on("remove", onNode).on("samples", onSamples);
  commands.on("result", onResult);
  const timer = setInterval(() => driver.decide(), SWEEP_MS / 4).unref();
  const slowTimer = setInterval(() => reportEmptyGuards(core, config), CHECK_GUARDS_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    clearInterval(slowTimer);
    alerts.off("change", onAlert).off("end", onEnd);
    fleet.off("change", onNode).off("state", onNode).off("remove", onNode).off("samples", onSamples);
    commands.off("result", onResult);
  };
}

/** Start it after the roster has filled the fleet, or the journal's jobs would find their nodes gone. */
export function startActions(core: Core, options: ActionOptions): Actions {
  return new Actions(core, options);
}
