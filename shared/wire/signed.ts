import { sign, verify, type KeyObject } from "node:crypto";
import { targetOf, type Action, type Command } from "../action.ts";
import type { NodeId } from "../node.ts";
import { Appointment, Instruction, Signed } from "./generated/wire.js";

/** One node's right to serve as a cell's aggregator. No epoch of a domain is ever given to two nodes. */
export interface Term {
  node: NodeId;
  epoch: number;
}

/** Who aggregates a cell (a domain, or one part of a very large one), and who follows if that node fails. */
export interface Succession {
  domain: string;
  cell: string;
  /** Rises with every version. */
  serial: number;
  /** The aggregator first. Empty if the cell has none. */
  holders: (Term & { addresses: string[] })[];
}

export interface AddressedCommand extends Command {
  node: NodeId;
  boot: number;
  /** By the steady clock of that run of the agent. */
  deadline: number;
}

/** The purpose is signed too, so that one kind of message cannot pass for another, or for a certificate. */
function withPurpose(purpose: string, body: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(`wakeherd ${purpose}\0`), body]);
}

function signed(key: KeyObject, purpose: string, body: Uint8Array): Uint8Array {
  return Signed.encode({ body, signature: sign("sha256", withPurpose(purpose, body), key) }).finish();
}

function verified(key: KeyObject, purpose: string, bytes: Uint8Array): Uint8Array {
  const { body, signature } = Signed.decode(bytes);
  if (verify("sha256", withPurpose(purpose, body), key, signature)) return body;
  throw new Error(`the ${purpose} is not signed by this fleet's collector`);
}

export function signSuccession(key: KeyObject, succession: Succession): Uint8Array {
  return signed(key, "appointment", Appointment.encode(succession).finish());
}

export function verifySuccession(key: KeyObject, bytes: Uint8Array): Succession {
  return Appointment.decode(verified(key, "appointment", bytes)) as Succession;
}

export function signCommand(key: KeyObject, { action, ...rest }: AddressedCommand): Uint8Array {
  return signed(key, "command", Instruction.encode({ ...rest, type: action.type, target: targetOf(action) }).finish());
}

export function signModule(key: KeyObject, code: string): Uint8Array {
  return signed(key, "module", Buffer.from(code));
}

export function verifyModule(publicKey: KeyObject, bytes: Uint8Array): string {
  return Buffer.from(verified(publicKey, "module", bytes)).toString();
}

function actionOf(type: string, target: string): Action {
  if (type === "restart" || type === "start" || type === "stop") return { type, service: target };
  if (type === "run") return { type, command: target };
  if (type === "reboot") return { type };
  throw new Error(`this agent does not know the action "${type}"; upgrade it`);
}

export function verifyCommand(publicKey: KeyObject, bytes: Uint8Array): AddressedCommand {
  const { node, boot, deadline, automatic, key, type, target } = Instruction.decode(
    verified(publicKey, "command", bytes),
  );
  return { node, boot, deadline, automatic, key, action: actionOf(type, target) };
}
