import type { PowerAction } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Job } from "./job.ts";
import type { Note } from "./turn.ts";

/** On whose word a power action is taken. */
export interface Terms {
  by: string;
  /** A rule or a schedule asked, even if a person then approved. */
  automatic: boolean;
  force: boolean;
}

export interface SwitchCommand {
  key: string;
  action: PowerAction;
  terms: Terms;
}

/** The part of the collector that switches nodes. It answers `done` only once it has seen the effect. */
export interface Switchboard {
  /** The time between two starts in one domain. */
  readonly staggerMs: number;
  objection(node: NodeId, action: PowerAction, terms: Terms): Note | undefined;
  /** As `CommandChannel.send`. */
  send(node: NodeId, command: SwitchCommand, validForMs: number): void;
}

export function termsOf({ cause, person, schedule }: Job): Terms {
  const by = cause ? `rule ${cause.rule}` : (schedule?.by ?? person?.name ?? "");
  return { by, automatic: Boolean(cause ?? schedule), force: person?.force ?? false };
}
