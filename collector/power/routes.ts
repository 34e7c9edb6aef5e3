import * as z from "zod";
import { newRoutes, queryOf, type Routes } from "../api/routes.ts";
import type { Plant } from "./plant.ts";
import type { PowerSwitch } from "./switch.ts";

/** How each node would be switched, and what stands in the way. */
export function switchRoutes({ core: { fleet }, wiring, guards, book, settings }: Plant, power: PowerSwitch): Routes {
  return newRoutes().get("/switches", (context) => {
    const { nodes } = queryOf(context, z.object({ nodes: z.string().optional() }));
    const listed = (nodes === undefined ? [...fleet.all()] : fleet.inRange(nodes)).map((node) => {
      const { underway, keptOn, bootMs, measured } = power.status(node);
      const { hold, report } = book.of(node.id);
      return {
        node: node.name,
        state: node.state,
        cards: wiring
          .plugs(node)
          .map(({ device, address, subnet, macs, wakeOnLan }) => ({ device, address, subnet, macs, wakeOnLan })),
        hostKeys: report?.hostKeys ?? [],
        bmc: settings.bmc(node.name)?.host ?? null,
        underway: underway ?? null,
        unwakeable: guards.unwakeable(node) ?? null,
        keptOn: keptOn ?? null,
        heldUntil: hold && hold.until > Date.now() ? new Date(hold.until).toISOString() : null,
        bootSeconds: bootMs === undefined ? null : bootMs / 1000,
        measured: measured ?? null,
      };
    });
    return context.json(listed);
  });
}
