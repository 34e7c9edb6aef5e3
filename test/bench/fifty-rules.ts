import type { RuleProperties } from "json-rules-engine";

/** Thresholds are this much higher on an ordinary day than on one when alerts come and go all the time. */
export const ORDINARY_HEADROOM = 1.13;

/** Each fact, with a level that the busiest nodes reach. */
export const FACTS = Object.entries({
  "cpu.busyPercent": 70,
  "cpu.iowaitPercent": 2.2,
  "memory.usedPercent": 78,
  "load.one": 2.7,
  "load.perCore": 0.7,
  "disk.busyPercent": 46,
  "disk.writeBytesPerSecond": 7e6,
  "network.receiveBytesPerSecond": 4.6e6,
  "network.transmitBytesPerSecond": 4.6e6,
  "filesystem.usedPercent": 75,
});
const WINDOWS = [{ average: "5m" }, { maximum: "1m" }, { average: "1m" }, { minimum: "5m" }, { change: "5m" }];

/** Five rules a fact: a threshold, one with a hold, one with a second fact, a nested one, and one over a window. */
export function fiftyRules(headroom: number): RuleProperties[] {
  return FACTS.flatMap(([fact, level], index) => {
    const above = (times: number, params?: object) => {
      return { fact, params, operator: "greaterThan", value: level * times * headroom };
    };
    const loaded = { fact: "load.five", operator: "greaterThan", value: 3.5 * headroom };
    const swapping = { fact: "swap.usedPercent", operator: "greaterThan", value: 85 * headroom };
    return [
      { conditions: { all: [above(1.2)] } },
      { conditions: { all: [above(1)] }, for: "1m" },
      { conditions: { all: [above(1.05), loaded] } },
      { conditions: { any: [above(1.3), { all: [above(1.1), { not: swapping }] }] } },
      { conditions: { all: [above(1, WINDOWS[index % WINDOWS.length])] } },
    ];
  }).map((rule, index) => ({ ...rule, name: `rule-${index}`, event: { type: "notify" } }));
}
