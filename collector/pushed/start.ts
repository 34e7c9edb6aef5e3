import type { KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { signModule } from "../../shared/wire/signed.ts";
import { watchFiles } from "../alerts/watch-folder.ts";
import type { Route } from "../api/routes.ts";
import type { Core, NoteChannel } from "../core.ts";
import { Courier } from "./courier.ts";
import { readPushFile, type Group } from "./file.ts";
import { Plan } from "./plan.ts";
import { placeOf, pushedRoutes } from "./routes.ts";
import { PushStore } from "./store.ts";

const BROKEN_FILE_RULE = "wakeherd.broken-push";

export interface PushOptions {
  notes: NoteChannel;
  /** The CA's, which signs modules. */
  key: KeyObject;
  /** The file lies beside the collector's config, or else in its data folder. */
  places: { data: string; config?: string | undefined };
}

/** Follows push.jsonc and the modules that it names, and keeps the nodes up to date with them. */
export function startPushing(core: Core, { notes, key, places }: PushOptions): { routes: Route[]; close(): void } {
  const { alerts, events, log } = core;
  const file = resolve(places.config === undefined ? places.data : dirname(places.config), "push.jsonc");
  const store = new PushStore(core.database);
  const planOf = (groups: Group[]): Plan =>
    new Plan(groups, (code) => Buffer.from(signModule(key, code)).toString("base64"));
  let inForce = store.groups();
  const courier = new Courier(core, notes, store, planOf(inForce));
  let modules = new Set<string>();
  let faults: string[] = [];

  function read(): Group[] {
    modules = new Set();
    if (existsSync(file)) return readPushFile(file, (path) => modules.add(path));
    if (inForce.length === 0) return [];
    // A collector that is restored without the file must not strip the fleet of its checks.
    throw new Refusal(`${file}:1:1: is gone; restore it, or write [] in it to withdraw everything`);
  }

  function load(): void {
    try {
      const groups = read();
      faults = [];
      alerts.end(BROKEN_FILE_RULE, "resolved");
      if (JSON.stringify(groups) === JSON.stringify(inForce)) return;
      courier.follow(planOf(groups));
      store.saveGroups((inForce = groups));
      events.record({ kind: "push", message: `${file} has changed, and is being pushed` });
    } catch (error) {
      faults = messageOf(error).split("\n");
      for (const fault of faults) log.error(fault);
      const message = `${placeOf(faults[0]!)} has a fault, so the last good version stays in force; see \`wakeherd pushed\``;
      if (alerts.get(BROKEN_FILE_RULE)?.message !== message) events.record({ kind: "push", message }, "error");
      alerts.raise({ key: BROKEN_FILE_RULE, rule: BROKEN_FILE_RULE, level: "alarm", message });
    }
  }

  const stopWatching = watchFiles(() => [file, ...modules], load);
  load();
  return {
    routes: pushedRoutes(core.fleet, {
      file,
      faults: () => faults,
      allotmentOf: (node) => courier.plan.of(node),
      receiptOf: ({ id }) => store.receiptOf(id),
    }),
    close() {
      stopWatching();
      courier.close();
    },
  };
}
