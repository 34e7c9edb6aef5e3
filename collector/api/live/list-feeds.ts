import { alertJson } from "../../alerts/alert-json.ts";
import type { FleetEvent } from "../../events.ts";
import { eventJson } from "../../fleet/event-json.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { FactReader } from "./fact-reader.ts";
import { ListWindow, type Feed, type Send } from "./feed.ts";
import type { FleetOrder } from "./fleet-order.ts";
import { fleetRow } from "./fleet-row.ts";
import type { Wish } from "./protocol.ts";
import type { Scene } from "./scene.ts";

const QUIET_MS = 1500;

/** Only time can change such a node's row. Any other's was made anew just now, for a sample. */
function isQuiet({ latest }: FleetNode, now: number): boolean {
  for (const { arrivedAt } of latest.values()) if (now - arrivedAt < QUIET_MS) return false;
  return true;
}

export function fleetFeed(wish: Wish<"fleet">, scene: Scene, order: FleetOrder, send: Send): Feed {
  const window = new ListWindow("fleet", send);
  const facts = JSON.stringify(wish.facts);
  const readers = wish.facts.map((spec) => new FactReader(spec));
  let shown: { from: readonly FleetNode[]; items: FleetNode[] } | undefined;
  return {
    update({ tick, sampled, touched }) {
      const now = performance.now();
      const { nodes: all, groups } = order.of(wish, now);
      if (shown?.from !== all) shown = { from: all, items: all.slice(wish.offset, wish.offset + wish.limit) };
      window.show(
        { total: all.length, offset: wish.offset, items: shown.items, groups: wish.group ? groups : undefined },
        (node) => String(node.id),
        (node) => scene.once(`row ${node.id} ${facts}`, () => fleetRow(node, scene, readers, now)),
        (node) => sampled.has(node.id) || touched.has(node.id) || (tick && isQuiet(node, now)),
      );
    },
  };
}

export function alertsFeed({ node, limit }: Wish<"alerts">, scene: Scene, send: Send): Feed {
  const window = new ListWindow("alerts", send);
  const { fleet } = scene.core;
  return {
    update({ tick, alerts }) {
      if (!tick && !alerts) return;
      const id = node === undefined ? undefined : (fleet.named(node)?.id ?? NaN);
      const all = id === undefined ? scene.alerts : scene.alerts.filter((alert) => alert.node === id);
      window.show(
        { total: all.length, items: all.slice(0, limit) },
        (alert) => alert.key,
        (alert) => alertJson(alert, fleet),
      );
    },
  };
}

export function actionsFeed(topic: "actions" | "proposals", wish: Wish<"actions">, scene: Scene, send: Send): Feed {
  const { node, limit } = wish;
  const window = new ListWindow(topic, send);
  let isShown = false;
  return {
    update({ actedOn }) {
      if (isShown && !(node ? actedOn.has(node) : actedOn.size > 0)) return;
      isShown = true;
      const source = topic === "actions" ? scene.actionLog(limit, node) : [...scene.proposals.values()];
      const all = source.filter((action) => !node || action.node === node);
      window.show(
        { total: all.length, items: all.slice(0, limit) },
        (action) => action.id,
        // The journal changes an open entry in place. What a command printed is not for every viewer.
        (action) => ({ ...action, output: undefined }),
      );
    },
  };
}

export function eventsFeed({ node, kind, limit }: Wish<"events">, scene: Scene, send: Send): Feed {
  const window = new ListWindow("events", send);
  const { fleet, events } = scene.core;
  const isWanted = (event: FleetEvent): boolean =>
    (!kind || event.kind === kind) && (!node || eventJson(event, fleet).node === node);
  const id = node ? fleet.named(node)?.id : undefined;
  const stored =
    node && id === undefined ? [] : events.list({ kind, nodes: id === undefined ? undefined : [id], limit });
  let items = stored.reverse();
  return {
    update(changes) {
      const fresh = changes.events.filter((event) => event.id > (items[0]?.id ?? 0) && isWanted(event));
      if (!changes.tick && fresh.length === 0) return;
      items = [...fresh.reverse(), ...items].slice(0, limit);
      window.show(
        { total: items.length, items },
        (event) => String(event.id),
        (event) => eventJson(event, fleet),
        () => false,
      );
    },
  };
}
