import * as z from "zod";
import type { Alert } from "../../shared/alert.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { iso } from "../../shared/time-text.ts";
import { route, type Route } from "../api/routes.ts";
import { timeShape } from "../api/shapes.ts";
import type { Core } from "../core.ts";
import type { Ack, Acks } from "./acks.ts";

const ackJson = z
  .object({
    key: z.string(),
    rule: z.string(),
    node: z.string().nullable(),
    message: z.string(),
    by: z.string(),
    time: timeShape,
    comment: z.string(),
  })
  .meta({ id: "Acknowledgement" });
export type AckJson = z.infer<typeof ackJson>;

const choiceSchema = z
  .strictObject({
    key: z.string().optional(),
    rule: z.string().optional(),
    nodes: z.string().optional(),
    all: z.boolean().optional(),
    comment: z.string().max(1000).default(""),
  })
  .refine(({ key, rule, nodes, all }) => key || rule || nodes || all, "give a key, a rule, nodes, or all");

function chosen({ alerts, fleet }: Core, { key, rule, nodes }: z.output<typeof choiceSchema>): Alert[] {
  const ids = nodes === undefined ? undefined : new Set<unknown>(fleet.inRange(nodes).map((node) => node.id));
  const fired = [...alerts.all()].filter((alert) => alert.firedAt !== undefined);
  const found = fired.filter(
    (alert) =>
      alert.key === (key ?? alert.key) && alert.rule === (rule ?? alert.rule) && (ids?.has(alert.node) ?? true),
  );
  if (found.length > 0) return found;
  const rules = [...new Set(fired.map((alert) => alert.rule))];
  throw new Refusal(`no fired alert matches${rule === undefined || rules.includes(rule) ? "" : suggest(rule, rules)}`);
}

export function ackRoutes(core: Core, acks: Acks): Route[] {
  const nameOf = ({ node }: Alert): string | null => core.fleet.get(node)?.name ?? null;
  const jsonOf = (alert: Alert): AckJson[] => {
    const { key, rule, message } = alert;
    const ack = acks.of(alert);
    if (!ack) return [];
    return [{ key, rule, node: nameOf(alert), message, by: ack.by, time: iso(ack.time), comment: ack.comment }];
  };
  const record = (actor: string, verb: string, alerts: Alert[], comment: string): void => {
    const only = alerts.length === 1 ? alerts[0] : undefined;
    const what = only ? [only.rule, nameOf(only)].filter(Boolean).join(" on ") : `${alerts.length} alerts`;
    core.events.record({
      kind: "ack",
      node: only?.node,
      actor,
      message: `${actor} ${verb} ${what}${comment && `: ${comment}`}`,
    });
  };

  return [
    route({
      method: "GET",
      path: "/acks",
      scope: "read",
      summary: "List acknowledged alerts",
      answer: z.array(ackJson),
      handle: () => [...core.alerts.all()].flatMap(jsonOf),
    }),
    route({
      method: "POST",
      path: "/acks",
      scope: "operate",
      summary: "Acknowledge alerts",
      body: choiceSchema,
      answer: z.array(ackJson),
      handle({ body: choice, actor }) {
        const alerts = chosen(core, choice);
        const signature = { by: actor, time: Date.now(), comment: choice.comment };
        acks.add(alerts.map(({ key, firedAt }): Ack => ({ key, firedAt: firedAt!, ...signature })));
        record(actor, "acknowledged", alerts, choice.comment);
        return alerts.flatMap(jsonOf);
      },
    }),
    route({
      method: "POST",
      path: "/acks/undo",
      scope: "operate",
      summary: "Take acknowledgements back",
      body: choiceSchema,
      answer: z.array(ackJson),
      handle({ body: choice, actor }) {
        const alerts = chosen(core, choice).filter((alert) => acks.of(alert));
        if (alerts.length === 0) throw new Refusal("none of those alerts is acknowledged");
        const undone = alerts.flatMap(jsonOf);
        for (const { key } of alerts) acks.remove(key);
        record(actor, "took back the acknowledgement of", alerts, choice.comment);
        return undone;
      },
    }),
  ];
}
