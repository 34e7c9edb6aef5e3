import { Rehearsal } from "../../collector/actions/rehearsal.ts";
import type { Fault } from "../../shared/config/json-file.ts";
import { formatDuration } from "../../shared/duration.ts";
import { Replay } from "../../shared/rules/replay.ts";
import { selects } from "../../shared/selector.ts";
import { bindGiven } from "./given.ts";
import type { RuleTest, TestStep } from "./test-file.ts";
import { TestNode } from "./test-nodes.ts";

type Fields = Readonly<Record<string, unknown>>;

const MOST_LISTED = 20;

function matches(expected: Fields, actual: Fields | undefined): boolean {
  return actual !== undefined && Object.entries(expected).every(([key, value]) => actual[key] === value);
}

/** Whether each expectation can be given an alert of its own, with none left over. */
function pairUp(expected: readonly Fields[], actual: readonly Fields[]): boolean {
  const holders = new Map<Fields, Fields>();
  const place = (wanted: Fields, tried: Set<Fields>): boolean => {
    const fitting = actual.filter((alert) => !tried.has(alert) && matches(wanted, alert));
    const taken =
      fitting.find((alert) => !holders.has(alert)) ??
      fitting.find((alert) => place(holders.get(alert)!, tried.add(alert)));
    return taken !== undefined && Boolean(holders.set(taken, wanted));
  };
  return expected.length === actual.length && expected.every((wanted) => place(wanted, new Set()));
}

function mismatch(step: TestStep, key: "alerts" | "actions", actual: readonly Fields[]): Fault[] {
  const expected: readonly Fields[] | undefined = step[key];
  if (!expected) return [];
  const inOrder = expected.length === actual.length && expected.every((each, index) => matches(each, actual[index]));
  if (inOrder || (key === "alerts" && pairUp(expected, actual))) return [];
  const list = (items: readonly Fields[]): string =>
    JSON.stringify(items.slice(0, MOST_LISTED)) +
    (items.length > MOST_LISTED ? ` and ${items.length - MOST_LISTED} more` : "");
  return [step.fault(key, `at ${formatDuration(step.at)} the ${key} are ${list(actual)}, not ${list(expected)}`)];
}

/** Plays a test through the real evaluator and the real gate, and gives the expectations that were not met. */
export async function runRuleTest(test: RuleTest): Promise<Fault[]> {
  const { start } = test;
  const gate = new Rehearsal({ config: test.gate, timeZone: "UTC", start });
  const sink = { put: gate.alert.bind(gate), end: gate.endAlert.bind(gate) };
  const replay = new Replay(test.rules, start, { selects, bind: bindGiven, sink });
  const nodes = Array.from(test.nodes, ([name, spec], id) => new TestNode(id, name, spec, test, gate));
  let playedAt = start - test.every;
  const play = (now: number): Promise<void> =>
    replay.at(now, (evaluator) => {
      for (const node of nodes) node.play(evaluator, now, Math.max(1, now - playedAt));
      evaluator.tick(now);
      playedAt = now;
    });

  const faults: Fault[] = [];
  let clock = start;
  for (const [index, step] of test.steps.entries()) {
    const now = start + step.at;
    while (playedAt + test.every < now) {
      gate.advanceTo((clock = playedAt + test.every));
      await play(clock);
    }
    if (now > clock) gate.advanceTo((clock = now));
    if (step.pause !== undefined) gate.pause(step.pause);
    for (const node of nodes.filter(({ name }) => step.nodes?.has(name) ?? true)) {
      for (const setting of step.settings) node.apply(setting, now);
    }
    // Steps at one time that only give facts are one moment, as when several nodes fail together.
    if (test.steps[index + 1]?.at === step.at && !step.alerts && !step.actions) continue;
    await play(now);

    const alerts = Array.from(replay.alerts.values(), ({ rule, node, state, level, instance, domain, message }) => {
      return {
        rule,
        node: nodes[node ?? -1]?.name,
        state,
        level,
        instance: Object.values(instance)[0],
        domain,
        message,
      };
    });
    const actions = gate.actions().map(({ rule, node, action, target, outcome, code }) => {
      return { rule, node, action, target: target ?? undefined, outcome, code };
    });
    faults.push(...mismatch(step, "alerts", alerts), ...mismatch(step, "actions", actions));
  }
  return faults;
}
