import { setMaxListeners } from "node:events";
import type { Alert, AlertEnding } from "../../shared/alert.ts";
import { causeKeyOf } from "../actions/turn.ts";
import type { Route } from "../api/routes.ts";
import type { Core } from "../core.ts";
import { ackRoutes } from "./ack-routes.ts";
import { Acks } from "./acks.ts";
import { Channel } from "./channel.ts";
import type { NotifyConfig } from "./config.ts";
import { startHeartbeat } from "./heartbeat.ts";
import { itemOf } from "./notice.ts";
import { notifyRoutes } from "./notify-routes.ts";
import { RECEIVER_RULE, receiverAlertKey, router } from "./routing.ts";
import { prepareStore } from "./store.ts";

export interface NotifyOptions {
  config: NotifyConfig;
  silenced: (alert: Alert) => boolean;
  viewUrl: string;
}

interface Notify {
  routes: Route[];
  acks: Acks;
  close(): Promise<void>;
}

/** How long a stop waits for answers to notices that are on their way, which would otherwise be sent twice. */
const STOP_GRACE_MS = 2000;

function ailmentOf({ database, alerts }: Core, receivers: readonly string[]): string | undefined {
  if (database.fault) return `the database cannot be written (${database.fault})`;
  const cutOff = receivers.length > 0 && receivers.every((name) => alerts.get(receiverAlertKey(name)));
  return cutOff ? "no receiver can be reached" : undefined;
}

function forgetRemovedReceivers({ database, alerts, events }: Core, receivers: readonly string[]): void {
  const dropped = prepareStore(database, receivers);
  const message = `dropped ${dropped} unsent notices for receivers that the config no longer has`;
  if (dropped > 0) events.record({ kind: "notice", message }, "warn");
  alerts.endOthers([RECEIVER_RULE], receivers.map(receiverAlertKey), "withdrawn");
}

/** Tells the config's receivers about the board's alerts. Start it before anything that ends alerts. */
export function startNotify(core: Core, options: NotifyOptions): Notify {
  const { config, silenced } = options;
  // Port 0 becomes another port at each start, so no link to it would last.
  const viewUrl = new URL(options.viewUrl).port === "0" ? undefined : options.viewUrl;
  const { alerts, fleet } = core;
  const names = Object.keys(config.receivers);
  forgetRemovedReceivers(core, names);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const setting = { core, config, viewUrl, stop: stopping.signal };
  const channels = names.map((name) => new Channel(name, config.receivers[name]!, setting));
  const senders = channels.map((channel) => channel.sender);
  const receiversOf = router(config.routes, names);
  const acks = new Acks(core.database);

  const onChange = (alert: Alert): void => {
    if (alert.firedAt === undefined || channels.length === 0) return;
    const node = fleet.get(alert.node);
    const causeKey = causeKeyOf(alert);
    const item = itemOf(alert, alert.firedAt, node, causeKey === alert.key ? undefined : alerts.get(causeKey));
    const chosen = receiversOf(item);
    // Without its node an alert cannot be routed afresh, so it stays where it was.
    const isOrphan = alert.node !== undefined && !node;
    for (const channel of channels) {
      if (isOrphan && channel.has(alert.key)) continue;
      if (chosen.includes(channel.sender.name)) channel.observe(item);
      else channel.end(alert.key, "withdrawn");
    }
  };
  const onEnd = ({ key }: Alert, how: AlertEnding): void => {
    acks.remove(key);
    for (const channel of channels) channel.end(key, how);
  };
  // A new name, domain or label can change where a node's alerts go.
  const changedNodes = new Set<unknown>();
  const onNode = ({ id }: { id: number }): void => void changedNodes.add(id);
  const world = { nodes: fleet, silenced, acknowledged: (alert: Alert) => acks.of(alert) !== undefined };
  const tick = (): void => {
    if (changedNodes.size > 0) for (const alert of alerts.all()) if (changedNodes.has(alert.node)) onChange(alert);
    changedNodes.clear();
    for (const channel of channels) channel.tick(world);
  };

  for (const alert of alerts.all()) onChange(alert);
  alerts.on("change", onChange).on("end", onEnd);
  fleet.on("change", onNode);
  const timer = setInterval(tick, Math.max(20, Math.min(config.groupWait / 10, 1000))).unref();
  startHeartbeat(config, () => ailmentOf(core, names), core.log, stopping.signal);

  return {
    routes: [...notifyRoutes(senders, core.events), ...ackRoutes(core, acks)],
    acks,
    async close() {
      clearInterval(timer);
      const grace = setTimeout(() => stopping.abort(), STOP_GRACE_MS);
      await Promise.all(senders.map((sender) => sender.idle()));
      clearTimeout(grace);
      stopping.abort();
      alerts.off("change", onChange).off("end", onEnd);
      fleet.off("change", onNode);
    },
  };
}
