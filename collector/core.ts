import type { Command, CommandResult } from "../shared/action.ts";
import type { Log } from "../shared/log.ts";
import type { NodeId } from "../shared/node.ts";
import type { AlertBoard } from "./alerts/board.ts";
import type { EventLog } from "./events.ts";
import type { Fleet } from "./fleet/fleet.ts";
import type { Database } from "./storage/database.ts";

/** What every part of the collector builds on. */
export interface Core {
  log: Log;
  database: Database;
  events: EventLog;
  fleet: Fleet;
  alerts: AlertBoard;
}

/** The way to the agents. A command or its result can be lost, so the sender repeats a key until it has an answer. */
export interface CommandChannel {
  on(event: "result", listener: (node: NodeId, result: CommandResult) => void): unknown;
  off(event: "result", listener: (node: NodeId, result: CommandResult) => void): unknown;
  /**
   * Signs and sends a command, and says whether the node had a session to take it. The agent will not begin it more
   * than `validForMs` from now, so with 0 this only asks what became of the key.
   */
  send(node: NodeId, command: Command, validForMs: number): boolean;
}
