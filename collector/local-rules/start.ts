import { withoutRepeats } from "../../shared/log.ts";
import type { NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { LOCAL_RULES_TOPIC, type NoteToAgent, type Report } from "../../shared/rules/local.ts";
import type { Rule } from "../../shared/rules/rule.ts";
import type { GateConfig } from "../actions/config.ts";
import type { Core, NoteChannel } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { calendarFrom, DAY_MS, Mandates, type Holds } from "./mandates.ts";
import { noteSchema, Reports } from "./reports.ts";

const LOOK_EVERY_MS = 200;
/** So many nodes are brought up to date between two turns of the event loop. */
const LOT = 200;
const LARGEST_MANDATE_BYTES = 1024 * 1024;

export interface LocalRulesOptions {
  notes: NoteChannel;
  actions: {
    holds(): Holds;
    underBudget(node: FleetNode, service: string): boolean;
    recordLocal(node: FleetNode, report: Report): boolean;
  };
  /** `inForce` gives the same list until the rules change. */
  rules: { inForce(): readonly Rule[] };
  config: { gate: GateConfig; timeZone: string };
}

/** Keeps each agent's local rules up to date, and puts its reports in the action log. */
export function startLocalRules(core: Core, { notes, actions, rules, config }: LocalRulesOptions): { close(): void } {
  const { fleet } = core;
  const log = withoutRepeats(core.log);
  const reports = new Reports((node, report) => actions.recordLocal(node, report), log);
  /** The digest that each node was last told in its present session. */
  const told = new Map<NodeId, string>();
  const stale = new Set<NodeId>();
  let seen: { rules: readonly Rule[]; holds: string; day: number; calendar: ReturnType<typeof calendarFrom> };
  let mandates: Mandates | undefined;
  let planned: NodeJS.Immediate | undefined;
  let closed = false;

  const tell = (node: NodeId, note: NoteToAgent): boolean => notes.tell(node, LOCAL_RULES_TOPIC, note);

  function present(): Mandates {
    const [inForce, holds] = [rules.inForce(), actions.holds()];
    const holdsText = JSON.stringify([holds.pause, holds.silences.length, holds.silences.at(-1)?.id]);
    const day = Math.floor(Date.now() / DAY_MS) * DAY_MS;
    if (mandates && seen.rules === inForce && seen.holds === holdsText && seen.day === day) return mandates;
    const calendar = mandates && seen.day === day ? seen.calendar : calendarFrom(day, config.gate, config.timeZone);
    seen = { rules: inForce, holds: holdsText, day, calendar };
    const underBudget = actions.underBudget.bind(actions);
    mandates = new Mandates({ rules: inForce, config: config.gate, holds, calendar, underBudget });
    for (const node of told.keys()) review(node);
    return mandates;
  }

  function send(id: NodeId, what: "digest" | "mandate" | "change"): void {
    const node = fleet.get(id);
    let { digest, mandate } = node ? present().of(node) : { digest: "", mandate: undefined };
    if (what === "change" && told.get(id) === digest) return;
    if (what === "digest") mandate = undefined;
    if (mandate && JSON.stringify(mandate).length > LARGEST_MANDATE_BYTES) {
      log.error(`the local rules of ${node!.name} are over the limit of 1 MiB, so it gets none; select fewer for it`);
      [digest, mandate] = ["", undefined];
    }
    if (tell(id, { node: id, digest, mandate }) && node) told.set(id, digest);
    else told.delete(id);
  }

  function review(node: NodeId): void {
    if (told.has(node)) stale.add(node);
    if (stale.size > 0) planned ??= setImmediate(reviewLot);
  }

  function reviewLot(): void {
    planned = undefined;
    let left = LOT;
    for (const node of stale) {
      if (left-- === 0) return review(node);
      stale.delete(node);
      send(node, "change");
    }
  }

  notes.on("begin", (node) => closed || send(node, "digest"));
  notes.on("note", (id, topic, message) => {
    const node = fleet.get(id);
    if (topic !== LOCAL_RULES_TOPIC || !node || closed) return;
    const note = noteSchema.safeParse(message).data;
    if (!note) throw new Refusal("its note about local rules is faulty");
    if ("wantsMandate" in note) return send(id, "mandate");
    const taken = reports.take(node, note.reports);
    if (taken.length > 0) tell(id, { taken });
  });
  // A node that is revoked or removed is told before the tree ends its session, which is the last chance.
  const onRemove = ({ id }: FleetNode): void => {
    if (told.has(id)) send(id, "change");
  };
  const onChange = (node: FleetNode): void => (node.approved ? review(node.id) : onRemove(node));
  fleet.prependListener("change", onChange).prependListener("remove", onRemove);
  const timer = setInterval(present, LOOK_EVERY_MS).unref();

  return {
    close() {
      closed = true;
      clearInterval(timer);
      clearImmediate(planned);
      fleet.off("change", onChange).off("remove", onRemove);
    },
  };
}
