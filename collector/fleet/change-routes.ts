import type { Context } from "hono";
import * as z from "zod";
import { parsedBy } from "../../shared/config/fields.ts";
import { labelKey, labelsSchema } from "../../shared/config/labels.ts";
import type { NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { checkedNodeName } from "../../shared/wire/description.ts";
import { bodyOf, newRoutes, type ApiEnvironment, type Routes } from "../api/routes.ts";
import type { Core } from "../core.ts";
import type { History } from "../history/history.ts";
import type { Intake } from "../ingest/intake.ts";
import { nodeJson } from "./node-json.ts";
import type { NodeRecord } from "./record.ts";
import type { Roster } from "./roster.ts";

const selection = z.strictObject({ nodes: z.string() });
const renaming = selection.extend({ name: z.string().transform(parsedBy(checkedNodeName)) });
const labelling = selection.extend({ set: labelsSchema.default({}), remove: z.array(labelKey).default([]) });

/** What an operator can do to the roster. Each route answers with the nodes that it changed. */
export function rosterRoutes({ fleet, events }: Core, roster: Roster, history: History, intake: Intake): Routes {
  const recordsIn = (range: string): NodeRecord[] => fleet.inRange(range).map(({ id }) => roster.get(id)!);

  function changeEach(records: NodeRecord[], change: (record: NodeRecord) => Partial<NodeRecord>): void {
    roster.change(new Map(records.map((record) => [record, change(record)])));
  }

  function report(context: Context<ApiEnvironment>, records: NodeRecord[], deed: (name: string) => string): Response {
    for (const { id, name } of records)
      events.record({ kind: "node", node: id, message: `${context.var.actor} ${deed(name)}` });
    return context.json(records.map(({ id }) => nodeJson(fleet.get(id)!)));
  }

  /** The machine that most recently asked for a name that was taken. */
  function claimantOf(original: NodeRecord): NodeRecord {
    const claimants = [...roster.all()].filter(({ name, revoked }) => name.startsWith(`${original.name}~`) && !revoked);
    const present = claimants.filter(({ state }) => state === "up");
    const [claimant, rival] = present.length > 0 ? present : claimants;
    if (!claimant) throw new Refusal(`no other machine has asked for the name ${original.name}; let it join first`);
    if (rival) throw new Refusal(`both ${claimant.name} and ${rival.name} claim that name; remove the wrong one first`);
    if (original.state === "up") throw new Refusal(`${original.name} is up, so ${claimant.name} is another machine`);
    return claimant;
  }

  function handOver(from: NodeId, to: NodeId): void {
    history.reassign(from, to);
    events.reassign(from, to);
  }

  return newRoutes()
    .post("/nodes/rename", async (context) => {
      const { nodes, name } = await bodyOf(context, renaming);
      const records = recordsIn(nodes);
      if (records.length > 1) throw new Refusal("name one node to rename");
      const before = records[0]!.name;
      if (name !== before && fleet.named(name))
        throw new Refusal(`another node is named ${name}; rename or remove it first`);
      changeEach(records, () => ({ name, named: true }));
      return report(context, records, () => `renamed ${before} to ${name}`);
    })
    .post("/nodes/label", async (context) => {
      const { nodes, set, remove } = await bodyOf(context, labelling);
      const records = recordsIn(nodes);
      changeEach(records, ({ name, labels }) => {
        const changed = Object.fromEntries(
          Object.entries({ ...labels, ...set }).filter(([key]) => !remove.includes(key)),
        );
        if (labelsSchema.safeParse(changed).success) return { labels: changed };
        throw new Refusal(`${name} would have too many labels; remove some`);
      });
      const changes = [...Object.entries(set).map((label) => label.join("=")), ...remove.map((key) => `${key}-`)];
      return report(context, records, (name) => `labelled ${name}: ${changes.join(" ")}`);
    })
    .post("/nodes/approve", async (context) => {
      const records = recordsIn((await bodyOf(context, selection)).nodes);
      const revoked = records.find((record) => record.revoked);
      if (revoked) throw new Refusal(`${revoked.name} was revoked, which is final; let the machine join again`);
      changeEach(records, () => ({ approved: true }));
      return report(context, records, (name) => `approved ${name}`);
    })
    .post("/nodes/revoke", async (context) => {
      const named = recordsIn((await bodyOf(context, selection)).nodes);
      const records = [...new Set([...named, ...named.flatMap((record) => roster.unapprovedCopiesOf(record))])];
      changeEach(records, () => ({ revoked: true }));
      for (const record of records) roster.setState(record, "off", "it was revoked");
      return report(context, records, (name) => `revoked ${name}`);
    })
    .post("/nodes/reclaim", async (context) => {
      const heirs = new Map(recordsIn((await bodyOf(context, selection)).nodes).map((old) => [old, claimantOf(old)]));
      const changes = new Map<NodeRecord, Partial<NodeRecord> | "remove">();
      for (const [old, heir] of heirs) {
        changes.set(old, "remove").set(heir, { name: old.name, named: old.named, labels: old.labels, approved: true });
      }
      roster.change(changes, () => heirs.forEach((heir, old) => handOver(old.id, heir.id)));
      for (const [old, heir] of heirs) intake.forget(old.id, heir.id);
      return report(
        context,
        [...heirs.values()],
        (name) => `gave the name and history of ${name} to the machine that claimed it`,
      );
    })
    .post("/nodes/remove", async (context) => {
      const records = recordsIn((await bodyOf(context, selection)).nodes);
      const removed = records.map(({ id }) => nodeJson(fleet.get(id)!));
      roster.change(new Map(records.map((record) => [record, "remove"])), () =>
        records.forEach(({ id }) => history.forget(id)),
      );
      for (const { id, name } of records) {
        intake.forget(id);
        events.record({ kind: "node", message: `${context.var.actor} removed ${name} and its history` });
      }
      return context.json(removed);
    });
}
