import type { Command, CommandResult } from "../shared/action.ts";
import type { Log } from "../shared/log.ts";
import type { NodeId, NodeState } from "../shared/node.ts";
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

/** Sealed JSON to and from agents' errands. A note can be lost with its session, so send what matters again at `begin`. */
export interface NoteChannel {
  on(event: "begin", listener: (node: NodeId) => void): unknown;
  /** `message` is parsed but not checked. A listener that throws has the note logged as refused. */
  on(event: "note", listener: (node: NodeId, topic: string, message: unknown) => void): unknown;
  /** Says whether the node had a session to take it. */
  tell(node: NodeId, topic: string, message: unknown): boolean;
}

/** How a part that switches nodes on and off keeps the tree from taking that for a failure. Neither is stored. */
export interface TreeControl {
  /**
   * Sets a node's state and suspends verdicts on it. Heartbeats end any but `stopping`.
   * Without a state the node is judged as any other again.
   */
  govern(
    node: NodeId,
    state: Extract<NodeState, "stopping" | "off" | "waking" | "silent"> | undefined,
    reason: string,
  ): void;
  /** Keeps a node from being an aggregator, so that it hands over if it is one. Without a reason it may be again. */
  bar(node: NodeId, reason: string | undefined): void;
}
