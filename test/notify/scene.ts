import { Fleet } from "../../collector/fleet/fleet.ts";
import { Ledger } from "../../collector/notify/ledger.ts";
import { itemOf, type Entry } from "../../collector/notify/notice.ts";
import { fleetNode } from "../support/core.ts";

const WAIT_MS = 10_000;
export const HOUR = 3600;

/** One receiver's ledger on a virtual clock. Nodes are given as changes to `fleetNode`, and numbered from 1. */
export function scene(nodes = [{}, {}, {}], wishes = {}) {
  const fleet = new Fleet();
  nodes.forEach((changes, index) => fleet.add(fleetNode(index + 1, changes)));
  const allWishes = { recoveries: true, keepsState: false, remindMs: 4 * HOUR * 1000, ...wishes };
  const disk = new Map();
  const board = new Map();
  let now = 0;
  let ledger = new Ledger(WAIT_MS, allWishes, [], now);
  const save = () => {
    for (const [key, thread] of ledger.takeChanges()) {
      if (thread) disk.set(key, JSON.stringify(thread));
      else disk.delete(key);
    }
  };
  const self = {
    fleet,
    disk,
    board,
    silenced: new Set(),
    acknowledged: new Set(),
    outbox: "empty",
    notices: [] as Entry[][],
    put(...alerts) {
      for (const alert of alerts) {
        board.set(alert.key, alert);
        ledger.observe(itemOf(alert, alert.firedAt, fleet.get(alert.node), alert.unmended), now);
      }
      save();
    },
    end(alerts, how = "resolved") {
      for (const { key } of [alerts].flat()) {
        board.delete(key);
        ledger.end(key, how, now, now);
      }
      save();
    },
    setState: (id, state) => fleet.setState(fleet.get(id), state, ""),
    refuseLast: () => ledger.retract(self.notices.at(-1), now),
    /** As in the collector, every alert comes back `unknown`. */
    restart() {
      ledger = new Ledger(
        WAIT_MS,
        allWishes,
        [...disk.values()].map((text) => JSON.parse(text)),
        now,
      );
      self.put(...[...board.values()].map((alert) => ({ ...alert, state: "unknown", evidence: [] })));
    },
    /** Lets time pass, and gives each notice of that time as a list such as `["firing web 1"]`. */
    pass(seconds) {
      const from = self.notices.length;
      const world = {
        nodes: fleet,
        silenced: (item) => self.silenced.has(item.key),
        acknowledged: (item) => self.acknowledged.has(item.key),
        outbox: self.outbox,
      };
      for (let second = 0; second < seconds; second++) {
        now += 1000;
        const entries = ledger.decide(now, world);
        if (entries.length > 0) self.notices.push(entries);
        save();
      }
      return self.notices.slice(from).map((entries) => entries.map(({ status, item }) => `${status} ${item.key}`));
    },
  };
  return self;
}
