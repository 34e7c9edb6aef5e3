import type { CordonLine } from "../pools/cordon-line.ts";
import type { Driver } from "./driver.ts";
import { wishOf } from "./vacate.ts";

/** The gate's cordons, for the pools that carry them out. */
export function cordonDesk(driver: Driver): CordonLine {
  const { gate } = driver;
  return {
    wishOf: (node) => wishOf(gate, node),
    isMidway: () => !gate.undecided.isEmpty,
    connect(managers) {
      driver.managers = managers;
    },
    progressed() {
      if (gate.flights.withManagers.size === 0) return;
      gate.jobs.wake(gate.flights.withManagers);
      driver.decideSoon();
    },
  };
}
