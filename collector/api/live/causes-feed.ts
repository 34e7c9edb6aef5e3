import type { Alert } from "../../../shared/alert.ts";
import { alertJson } from "../../alerts/alert-json.ts";
import type { Cause } from "./causes.ts";
import { ListWindow, type Feed, type Send } from "./feed.ts";
import { wordsOf } from "./fleet-search.ts";
import type { AlertRow, CauseRow, Wish } from "./protocol.ts";
import type { Scene } from "./scene.ts";

const MOST_EXPLAINED = 10;

function alertRow({ alert, explains }: Cause, { core: { fleet }, actions }: Scene): AlertRow {
  const ack = actions.ackOf?.(alert);
  const first = explains.slice(0, MOST_EXPLAINED).map((effect) => {
    const { key, rule, node, message } = alertJson(effect, fleet);
    return { key, rule, node, message };
  });
  return {
    ...alertJson(alert, fleet),
    ack: ack ? { by: ack.by, comment: ack.comment } : null,
    silenced: actions.silenced?.(alert) ?? false,
    explains: { count: explains.length, first },
  };
}

/** A cause is shown if it or one of its effects matches, so a node's page also names a cause that lies elsewhere. */
function byRule({ node, rule, search }: Wish<"causes">, scene: Scene): [rule: string, causes: Cause[]][] {
  const { fleet } = scene.core;
  const id = node === undefined ? undefined : (fleet.named(node)?.id ?? NaN);
  const words = wordsOf(search.toLowerCase());
  const isWanted = (alert: Alert): boolean => {
    if (id !== undefined && alert.node !== id) return false;
    if (words.length === 0) return true;
    const { name = "", domain = alert.domain ?? "" } = fleet.get(alert.node) ?? {};
    const text = `${alert.rule} ${alert.level} ${alert.state} ${name} ${domain} ${alert.message}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const groups = new Map<string, Cause[]>();
  for (const cause of scene.causes) {
    const { alert } = cause;
    if (rule !== undefined && alert.rule !== rule) continue;
    const explains = cause.explains.filter(isWanted);
    if (explains.length === 0 && !isWanted(alert)) continue;
    if (!groups.has(alert.rule)) groups.set(alert.rule, []);
    groups.get(alert.rule)!.push({ alert, explains });
  }
  return [...groups];
}

export function causeRows(wish: Wish<"causes">, scene: Scene): { total: number; items: CauseRow[] } {
  const groups = byRule(wish, scene);
  const isOpen = ({ alert }: Cause): boolean => alert.firedAt !== undefined && !scene.actions.ackOf?.(alert);
  const items = groups.slice(0, wish.limit).map(([rule, causes]) => ({
    rule,
    count: causes.length,
    unacknowledged: causes.filter(isOpen).length,
    alerts: causes.slice(0, wish.each).map((cause) => alertRow(cause, scene)),
  }));
  return { total: groups.length, items };
}

/** The open alerts by cause, the most urgent first. */
export function causesFeed(wish: Wish<"causes">, scene: Scene, send: Send): Feed {
  const window = new ListWindow("causes", send);
  const key = `causes ${JSON.stringify(wish)}`;
  return {
    update({ tick, alerts }) {
      if (!tick && !alerts) return;
      window.show(
        scene.once(key, () => causeRows(wish, scene)),
        (row) => row.rule,
        (row) => row,
      );
    },
  };
}
