import { alertJson } from "../../alerts/alert-json.ts";
import type { FleetEvent } from "../../events.ts";
import { eventJson } from "../../fleet/event-json.ts";
import { ListWindow, type Feed, type Send } from "./feed.ts";
import type { Wish } from "./protocol.ts";
import type { Scene } from "./scene.ts";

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
        false,
      );
    },
  };
}
