import { type Command, type Step, targetOf } from "../../shared/action.ts";
import type { Alert, AlertEnding } from "../../shared/alert.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Job } from "./job.ts";
import type { ActionJson } from "./record.ts";
import type { SwitchCommand } from "./switchboard.ts";

export const ALARM_RULE = "wakeherd.needs-a-person";

export type Alarm = Pick<Alert, "key" | "rule" | "level" | "message" | "node">;
export type Note = Pick<ActionJson, "outcome" | "code" | "reason">;

export interface Send<What = Command> {
  node: NodeId;
  command: What;
  /** Above 0, it may be sent only once this turn's saves are on disk. */
  validForMs: number;
}

/** The key of the alert that an alarm of the gate's is about, or else the alert's own. */
export function causeKeyOf({ rule, key }: Alert): string {
  return rule === ALARM_RULE ? key.slice(ALARM_RULE.length + 1) : key;
}

/** What the gate wants done. It does none of it itself, so that the same decisions serve a rehearsal. */
export class Effects {
  /** See `Save`. */
  readonly saves = new Map<string, unknown>();
  /** New and changed entries of the action log. */
  readonly entries = new Set<ActionJson>();
  readonly sends: Send[] = [];
  readonly switchings: Send<SwitchCommand>[] = [];
  readonly alarms: ({ raise: Alarm } | { end: string; ending: AlertEnding })[] = [];
  /** Lines for the event log. */
  readonly news: string[] = [];
  /** A silence or maintenance window began or ended. */
  hush = false;
  /** A try has begun or ended its wait for workload managers. */
  handover = false;
  /** More jobs may be due than the turn was allowed to look at. */
  unfinished = false;
}

/** One round of decisions: its time, and the means to write down what was decided. */
export class Turn {
  readonly now: number;
  readonly wall: number;
  readonly effects: Effects;
  readonly newId: () => string;
  #time: string | undefined;

  constructor({ now, wall }: { now: number; wall: number }, effects: Effects, newId: () => string) {
    this.now = now;
    this.wall = wall;
    this.effects = effects;
    this.newId = newId;
  }

  /** A log entry for one of a job's steps. It is not in the log until it is noted. */
  newEntry({ cause, person, schedule, nodeName }: Job, step: Step): ActionJson {
    const time = this.#timeText();
    return {
      id: this.newId(),
      time,
      updated: time,
      rule: cause?.rule ?? null,
      by: cause ? `rule ${cause.rule}${person ? `, approved by ${person.name}` : ""}` : (schedule?.by ?? person!.name),
      ...(schedule && { why: schedule.reason }),
      node: nodeName,
      action: step.type,
      target: targetOf(step) || null,
      outcome: "pending",
      code: "",
      reason: "",
      facts: cause?.evidence ?? [],
    };
  }

  note(job: Job, entry: ActionJson, note: Note): void {
    this.effects.entries.add(Object.assign(entry, note, { updated: this.#timeText() }));
    this.save(job);
  }

  save(job: Job): void {
    this.effects.saves.set(`job ${job.id}`, job);
  }

  /** Raises an alarm, which stays until the job's cause ends. */
  tell({ cause, node, nodeName }: Job, why: string): void {
    if (!cause || cause.ended) return;
    const message = `${nodeName} needs a person: ${why}. ${cause.rule}: ${cause.message}`;
    const key = `${ALARM_RULE} ${cause.key}`;
    this.effects.alarms.push({ raise: { key, rule: ALARM_RULE, level: "alarm", node, message } });
  }

  /** Writing a time costs more than the rest of an entry, and a turn can make thousands. */
  #timeText(): string {
    return (this.#time ??= new Date(this.wall).toISOString());
  }
}

export function endAlarm(effects: Effects, causeKey: string, ending: AlertEnding): void {
  effects.alarms.push({ end: `${ALARM_RULE} ${causeKey}`, ending });
}
