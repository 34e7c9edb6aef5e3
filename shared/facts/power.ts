import type { Fact } from "./fact.ts";
import { factsOf, level, perSecond } from "./machine/derive.ts";

export const POWER_SERIES = ["users", "inhibitors", "millijoules"];

export const powerFacts: readonly Fact[] = factsOf("power", undefined, [
  ["users.loggedIn", "", "Accounts that are logged in locally, graphically or by SSH", level("users")],
  ["power.inhibitors", "", "systemd inhibitors that block shutdown, sleep or idling", level("inhibitors")],
  ["power.watts", "watts", "What the processors and memory draw, by RAPL", perSecond("millijoules", 0.001)],
]);
