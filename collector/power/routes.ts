import * as z from "zod";
import { NODE_STATES } from "../../shared/node.ts";
import { iso } from "../../shared/time-text.ts";
import { route, type Route } from "../api/routes.ts";
import { nodesShape, timeShape } from "../api/shapes.ts";
import type { Plant } from "./plant.ts";
import type { PowerSwitch } from "./switch.ts";

const text = z.string();

const switchJson = z.object({
  node: text,
  state: z.enum(NODE_STATES),
  cards: z.array(
    z.object({
      device: text,
      address: text,
      subnet: text,
      macs: z.array(text),
      wakeOnLan: z.enum(["on", "off", "unknown"]),
    }),
  ),
  hostKeys: z.array(text),
  bmc: text.nullable(),
  underway: z.enum(["wake", "shutdown"]).nullable(),
  unwakeable: text.nullable(),
  keptOn: z.object({ code: text, reason: text }).nullable(),
  heldUntil: timeShape.nullable(),
  bootSeconds: z.number().nullable(),
  measured: z.object({ watts: z.number(), by: z.enum(["rapl", "ipmi"]) }).nullable(),
});

export function switchRoutes({ core: { fleet }, wiring, guards, book, settings }: Plant, power: PowerSwitch): Route[] {
  return [
    route({
      method: "GET",
      path: "/switches",
      scope: "read",
      summary: "Say how each node would be switched, and what stands in the way",
      query: z.object({ nodes: nodesShape.optional() }),
      answer: z.array(switchJson),
      handle: ({ query: { nodes } }) =>
        (nodes === undefined ? [...fleet.all()] : fleet.inRange(nodes)).map((node) => {
          const { underway, keptOn, bootMs } = power.status(node);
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
            heldUntil: hold && hold.until > Date.now() ? iso(hold.until) : null,
            bootSeconds: bootMs === undefined ? null : bootMs / 1000,
            measured: power.measured(node) ?? null,
          };
        }),
    }),
  ];
}
