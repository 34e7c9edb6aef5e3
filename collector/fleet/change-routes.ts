import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { parsedBy } from "../../shared/config/fields.ts";
import { labelKey, labelsSchema, MOST_LABELS } from "../../shared/config/labels.ts";
import type { NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { checkedNodeName } from "../../shared/wire/description.ts";
import { route, type Route } from "../api/routes.ts";
import { nodeShape, nodesShape } from "../api/shapes.ts";
import type { Core } from "../core.ts";
import type { History } from "../history/history.ts";
import type { Intake } from "../ingest/intake.ts";
import { mapInLots } from "../lots.ts";
import { Slots } from "../slots.ts";
import type { Labelling } from "./labelling.ts";
import { nodeJson, type NodeJson } from "./node-json.ts";
import type { NodeRecord } from "./record.ts";
import type { Roster } from "./roster.ts";

const selection = z.strictObject({ nodes: nodesShape });
const renaming = selection.extend({ name: z.string().transform(parsedBy(checkedNodeName)) });
const labelChange = selection.extend({
  set: labelsSchema.default({}),
  remove: z.array(labelKey).max(MOST_LABELS).default([]),
});

function alters(record: NodeRecord, fields: Partial<NodeRecord>): boolean {
  return Object.entries(fields).some(([key, value]) => !isDeepStrictEqual(record[key as keyof NodeRecord], value));
}

interface RosterParts {
  roster: Roster;
  labelling: Labelling;
  history: History;
  intake: Intake;
}

/** What an admin can do to the roster. Each route answers with the nodes that it changed. */
export function rosterRoutes({ fleet, events }: Core, { roster, labelling, history, intake }: RosterParts): Route[] {
  /** A change of labels takes several turns of the event loop, and no other change may come between them. */
  const oneAtATime = new Slots(1);
  const recordsIn = (range: string): NodeRecord[] => fleet.inRange(range).map(({ id }) => roster.get(id)!);

  function change<Body>(
    verb: string,
    summary: string,
    body: z.ZodType<Body>,
    make: (body: Body, actor: string) => NodeJson[] | Promise<NodeJson[]>,
  ): Route {
    return route({
      method: "POST",
      path: `/nodes/${verb}`,
      scope: "fleet",
      summary,
      body,
      answer: z.array(nodeShape),
      handle: (asked) => oneAtATime.run(async () => make(asked.body, asked.actor)),
    });
  }

  /** Those that are already as wanted are left alone, since each change is written and told to every subject. */
  function changeEach(records: NodeRecord[], change: (record: NodeRecord) => Partial<NodeRecord>): void {
    const changes = records.map((record) => [record, change(record)] as const);
    roster.change(new Map(changes.filter(([record, fields]) => alters(record, fields))));
  }

  function report(actor: string, records: NodeRecord[], deed: (name: string) => string): NodeJson[] {
    for (const { id, name } of records)
      events.record({ kind: "node", node: id, actor, message: `${actor} ${deed(name)}` });
    return records.map(({ id }) => nodeJson(fleet.get(id)!));
  }

  /** By name, the machines that asked for it when it was taken. */
  function claimantsByName(): Map<string, NodeRecord[]> {
    const byName = new Map<string, NodeRecord[]>();
    for (const record of roster.all()) {
      const [asked, number] = record.name.split("~");
      if (number !== undefined && !record.revoked) byName.set(asked!, [...(byName.get(asked!) ?? []), record]);
    }
    return byName;
  }

  function claimantOf(original: NodeRecord, claimants: NodeRecord[] = []): NodeRecord {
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

  return [
    change("rename", "Rename a node", renaming, (body, actor) => {
      const { nodes, name } = body;
      const records = recordsIn(nodes);
      if (records.length > 1) throw new Refusal("name one node to rename");
      const before = records[0]!.name;
      if (name !== before && fleet.named(name))
        throw new Refusal(`another node is named ${name}; rename or remove it first`);
      changeEach(records, () => ({ name, named: true }));
      return report(actor, records, () => `renamed ${before} to ${name}`);
    }),
    change("label", "Set and remove labels", labelChange, async ({ nodes, ...wanted }, actor) => {
      const records = recordsIn(nodes);
      await labelling.change(records, wanted, actor);
      return mapInLots(records, ({ id }) => nodeJson(fleet.get(id)!));
    }),
    change(
      "approve",
      "Approve nodes as they now describe themselves, so that they get actions and pushed checks",
      selection,
      (body, actor) => {
        const records = recordsIn(body.nodes);
        const revoked = records.find((record) => record.revoked);
        if (revoked) throw new Refusal(`${revoked.name} was revoked, which is final; let the machine join again`);
        changeEach(records, () => ({ approved: true, vouched: undefined }));
        return report(actor, records, (name) => `approved ${name}`);
      },
    ),
    change("revoke", "Shut nodes out for good", selection, (body, actor) => {
      const named = recordsIn(body.nodes);
      const ids = new Set<NodeId | undefined>(named.map(({ id }) => id));
      const copies = [...roster.all()].filter(({ copyOf, approved }) => ids.has(copyOf) && !approved);
      const records = [...new Set([...named, ...copies])];
      changeEach(records, () => ({ revoked: true }));
      for (const record of records) roster.setState(record, "off", "it was revoked");
      return report(actor, records, (name) => `revoked ${name}`);
    }),
    change("reclaim", "Give a node's name and history to the machine that claimed it", selection, (body, actor) => {
      const claimants = claimantsByName();
      const heirs = new Map(recordsIn(body.nodes).map((old) => [old, claimantOf(old, claimants.get(old.name))]));
      const changes = new Map<NodeRecord, Partial<NodeRecord> | "remove">();
      for (const [old, heir] of heirs) {
        const { name, named, labels } = old;
        changes.set(old, "remove").set(heir, { name, named, labels, approved: true, vouched: undefined });
      }
      roster.change(changes, () => heirs.forEach((heir, old) => handOver(old.id, heir.id)));
      intake.forget(new Map(Array.from(heirs, ([old, heir]) => [old.id, heir.id])));
      return report(
        actor,
        [...heirs.values()],
        (name) => `gave the name and history of ${name} to the machine that claimed it`,
      );
    }),
    change("remove", "Remove nodes and their history", selection, (body, actor) => {
      const records = recordsIn(body.nodes);
      const removed = records.map(({ id }) => nodeJson(fleet.get(id)!));
      roster.change(new Map(records.map((record) => [record, "remove"])), () =>
        records.forEach(({ id }) => history.forget(id)),
      );
      intake.forget(new Map(records.map(({ id }) => [id, undefined])));
      for (const { name } of records) {
        events.record({ kind: "node", actor, message: `${actor} removed ${name} and its history` });
      }
      return removed;
    }),
  ];
}
