import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { Footprint } from "../../shared/footprint.ts";
import { withoutRepeats } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";
import { Evaluator } from "../../shared/rules/evaluator.ts";
import { RULE_KEY_PREFIX } from "../../shared/rules/ledger.ts";
import type { Rule } from "../../shared/rules/rule.ts";
import { selects } from "../../shared/selector.ts";
import type { Sample } from "../../shared/series.ts";
import type { Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { boardSink } from "./board-sink.ts";
import { editingRoutes } from "./editing/routes.ts";
import type { Foresee } from "./editing/outlook.ts";
import { reportFaults } from "./faults.ts";
import { SavedHolds } from "./holds.ts";
import type { PastSamples } from "./past.ts";
import { ruleRoutes } from "./routes.ts";
import { RuleFolder } from "./rule-folder.ts";
import { Warmer } from "./warm.ts";
import { watchFolder } from "./watch-folder.ts";

const TICK_MS = 1000;
/** So that a reminder does not say "91% full" of a disk that is at 99%. */
const REWORD_AFTER_MS = 60_000;
/** A crash costs a pending alert at most this much of its hold. */
const SAVE_HOLDS_EVERY_TICKS = 5;

export interface RulesOptions {
  folder: string;
  /** Rules that count too, unless `folder` has a file of the same name. They are never written to. */
  shipped?: string | undefined;
  history: PastSamples;
  foresee: Foresee;
}

export interface Rules {
  routes: Route[];
  /** The same list until the rules change. */
  inForce(): readonly Rule[];
  close(): void;
}

/** Judges the rules in a folder for the fleet, and keeps their alerts on the board. The roster must be loaded. */
export async function startRules(core: Core, options: RulesOptions): Promise<Rules> {
  const { fleet, database, events } = core;
  const log = withoutRepeats(core.log);
  if (options.shipped) mkdirSync(options.folder, { recursive: true });
  const folder = new RuleFolder(resolve(options.folder), database, options.shipped);
  const savedHolds = new SavedHolds(database);
  const warmer = new Warmer(options.history, log);
  const saveHolds = (): void => savedHolds.saveSoon(() => evaluator.holds(performance.now()));
  const sink = boardSink(core, saveHolds);
  const evaluator = new Evaluator({
    sink,
    selects,
    unixTime: (now) => Math.round(Date.now() - (performance.now() - now)),
    onError: (error) => log.error(`a rule could not be judged: ${messageOf(error)}`),
    onRewired: (subject) => warmer.consider(subject),
    breathe: () => yieldToOthers(),
  });
  let inForce = folder.rules.map(({ rule }) => rule);
  const applyRules = (): void => {
    inForce = folder.rules.map(({ rule }) => rule);
    evaluator.setRules(inForce, performance.now());
  };

  // Alerts go back to the rules that raised them, so that an edit made meanwhile is an edit like any other.
  folder.reload();
  evaluator.setRules(inForce, performance.now());
  const onNode = (node: FleetNode): void => evaluator.update(node, performance.now());
  const holds = savedHolds.read();
  const alerts = [...core.alerts.all()].filter(({ key }) => key.startsWith(RULE_KEY_PREFIX));
  const orphans = evaluator.resume([...fleet.all()], alerts, holds, performance.now());
  for (const { key } of orphans) sink.end(key, "withdrawn");
  applyRules();
  for (const node of fleet.all()) onNode(node);
  reportFaults(core, folder);
  core.log.info(
    `rules loaded from ${[options.shipped, folder.path].filter(Boolean).join(" and ")}: ${inForce.length} in force`,
  );

  const onRemove = (node: FleetNode): void => evaluator.remove(node.id);
  const onSamples = (node: FleetNode, samples: readonly Sample[]): void =>
    evaluator.observe(node.id, samples, performance.now());
  const onMark = (node: FleetNode, footprint: Footprint): void => evaluator.mark(node.id, footprint);
  fleet.on("change", onNode).on("state", onNode).on("remove", onRemove).on("samples", onSamples).on("mark", onMark);

  let ticks = 0;
  const timer = setInterval(() => {
    evaluator.tick(performance.now());
    evaluator.reword(REWORD_AFTER_MS, performance.now());
    if (++ticks % SAVE_HOLDS_EVERY_TICKS === 0 && Object.keys(evaluator.holds(performance.now())).length > 0)
      saveHolds();
  }, TICK_MS).unref();

  const reload = (): void => {
    try {
      if (folder.reload()) {
        applyRules();
        events.record({ kind: "rules", message: `rules reloaded: ${folder.rules.length} in force` });
      }
      reportFaults(core, folder);
    } catch (error) {
      log.error(messageOf(error));
    }
  };
  const stopWatching = watchFolder(folder.path, reload);

  await evaluator.settling;
  return {
    routes: [
      ...ruleRoutes(core, folder, evaluator, options.history),
      ...editingRoutes({ core, folder, reload, history: options.history, foresee: options.foresee }),
    ],
    inForce: () => inForce,
    close() {
      clearInterval(timer);
      stopWatching();
      warmer.close();
      fleet
        .off("change", onNode)
        .off("state", onNode)
        .off("remove", onRemove)
        .off("samples", onSamples)
        .off("mark", onMark);
      saveHolds();
    },
  };
}
