import { MANAGER, openSystemBus, SYSTEMD } from "./system-bus.ts";

export interface UnitListener {
  /** Something about this unit may have changed; with no id, about any. */
  changed(id?: string): void;
  /**
   * A job succeeded and left the unit at rest. It was a stop if it was seen as the unit's own job. Otherwise it was a
   * `try-restart` with nothing to restart, or a stop of a unit that systemd had unloaded.
   */
  leftAtRest(id: string, ownJob: boolean): void;
  /** The unit is starting, running or stopping. */
  stirred(id: string): void;
  /** No more signals will come. */
  lost(): void;
}

export interface UnitSignals {
  /** Resolves once these units' signals are on their way, to whether any of them is new. */
  follow(ids: readonly string[]): Promise<boolean>;
  close(): void;
}

interface Message {
  path?: string;
  member?: string;
  body?: unknown[];
}

/** The library's form of a dictionary of variants. */
type Variants = [name: string, variant: [signature: unknown, values: unknown[]]][];

const DAEMON = {
  destination: "org.freedesktop.DBus",
  path: "/org/freedesktop/DBus",
  interface: "org.freedesktop.DBus",
};
const ANSWER_MS = 10_000;

function objectPath(id: string): string {
  return `${MANAGER.path}/unit/${id.replaceAll(/^\d|[^A-Za-z\d]/g, (char) => `_${char.charCodeAt(0).toString(16)}`)}`;
}

/** Listens to systemd on the system bus, which needs no privilege and costs nothing while nothing happens. */
export async function listenToUnits(listener: UnitListener): Promise<UnitSignals> {
  const bus = openSystemBus(ANSWER_MS);
  const units = new Map<string, { id: string; seen: string; job: unknown; atRest: boolean }>();
  bus.connection.stream.once("close", () => listener.lost());

  bus.connection.on("message", ({ path = "", member, body = [] }: Message) => {
    if (member === "PropertiesChanged") {
      const unit = units.get(path);
      if (!unit || !Array.isArray(body[1])) return;
      const now = new Map((body[1] as Variants).map(([name, [, [value]]]) => [name, value]));
      const [job] = (now.get("Job") ?? []) as unknown[];
      // Asking about a unit that is not loaded makes systemd announce it, which must not lead to asking again.
      const seen = JSON.stringify([now.get("SubState"), now.get("StateChangeTimestampMonotonic"), job]);
      if (seen === unit.seen) return;
      unit.seen = seen;
      unit.job = job || unit.job;
      unit.atRest = now.get("ActiveState") === "inactive" || now.get("ActiveState") === "failed";
      if (!unit.atRest) listener.stirred(unit.id);
      listener.changed(unit.id);
    } else if (member === "JobRemoved") {
      const [job, , id, result] = body;
      const unit = units.get(objectPath(String(id)));
      if (unit?.atRest && result === "done") listener.leftAtRest(unit.id, unit.job === job);
      listener.changed(String(id));
    } else if (member === "Reloading" || member === "UnitFilesChanged") listener.changed();
  });

  const match = (rule: string): Promise<void> =>
    bus.call({ ...DAEMON, member: "AddMatch", signature: "s", body: [`type='signal',sender='${SYSTEMD}',${rule}`] });

  await match("member='Reloading'");
  await match("member='UnitFilesChanged'");
  await bus.call({ ...MANAGER, member: "Subscribe" });
  return {
    close: () => bus.close(),
    async follow(ids) {
      const before = units.size;
      for (const id of ids) {
        const path = objectPath(id);
        if (units.has(path)) continue;
        units.set(path, { id, seen: "", job: 0, atRest: true });
        await match(`member='PropertiesChanged',path='${path}',arg0='${SYSTEMD}.Unit'`);
        await match(`member='JobRemoved',arg2='${id}'`);
      }
      return units.size > before;
    },
  };
}
