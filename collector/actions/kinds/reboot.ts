import type { ActionKind } from "./kind.ts";

export const reboot: ActionKind<{ type: "reboot" }> = {
  power: true,
  restores: false,
  unoffered: (_, { offer }) => (offer.reboot ? undefined : "the agent's config does not allow reboots"),
  patienceMs: (_, __, config) => config.rebootWithin,
  shows: (_, { state, machineBoot }, __, { boot }) => state === "up" && machineBoot !== "" && machineBoot !== boot,
  effect: () => "the node is up after a new boot",
};
