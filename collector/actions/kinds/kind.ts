import type { AnyAction } from "../../../shared/action.ts";
import type { GateConfig } from "../config.ts";
import type { GateNode, World } from "../world.ts";

/** What a node looked like around a command, to tell the command's effect from what was there before. */
export interface Before {
  /** `machineBoot` when the command was sent. */
  boot: string;
  /** When its result came. */
  doneAt: number;
}

/** All that the gate knows about one kind of action. */
export interface ActionKind<Kind extends AnyAction = AnyAction> {
  /**
   * It takes the whole machine away: it never runs on the collector's host or beside another action on the node, and
   * is not done until its effect shows.
   */
  power: boolean;
  /** It only brings something back, so no budget has to find room for it. */
  restores: boolean;
  /** Why the node's own config does not allow it, if it does not. */
  unoffered(action: Kind, node: GateNode): string | undefined;
  /** How long its effect may take to show once the command is done. */
  patienceMs(action: Kind, node: GateNode, config: GateConfig): number;
  /** Whether monitoring shows its effect. */
  shows(action: Kind, node: GateNode, world: World, before: Before): boolean;
  /** That effect in words. */
  effect(action: Kind): string;
}

/** A kind that a part of the collector carries out. That part has its own deadlines, and answers once it sees the effect. */
export function selfConfirming(effect: string, traits: Pick<ActionKind, "power" | "restores">): ActionKind {
  return {
    ...traits,
    unoffered: () => undefined,
    patienceMs: () => 0,
    shows: () => true,
    effect: () => effect,
  };
}
