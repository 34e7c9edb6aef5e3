import { describeAction, type Command, type CommandResult } from "../../shared/action.ts";
import type { Log } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";
import { Ledger } from "./ledger.ts";
import { outcome, type Outcome } from "./outcome.ts";

type Reply = (result: CommandResult) => void;

/** Most commands end sooner than this, and then `running` is never said. */
const QUICK_MS = 1000;
const MOST_UNRECORDED = 1000;
const INTERRUPTED = "The agent ended while it was carrying this out, so it may or may not have taken effect.";

/** Runs each key at most once: it is on disk before anything is done, and whatever is answered once stays the answer. */
export class Executor {
  readonly #path: string;
  readonly #perform: (command: Command) => Promise<Outcome>;
  readonly #log: Log;
  /** A repeat may come over a new connection, so the result goes to whoever asked last. */
  readonly #underWay = new Map<string, Reply>();
  /** Answers that the disk would not take. */
  readonly #unrecorded = new Map<string, CommandResult>();
  #ledger: Ledger | undefined;
  #closed = false;

  constructor(path: string, perform: (command: Command) => Promise<Outcome>, log: Log) {
    this.#path = path;
    this.#perform = perform;
    this.#log = log;
  }

  /** Claims the ledger's disk space now, ahead of the first command. */
  prepare(): void {
    try {
      this.#open();
    } catch (error) {
      this.#log.warn(`no command can run until its ledger can be written: ${messageOf(error)}`);
    }
  }

  execute(command: Command, expired: boolean, reply: Reply): void {
    if (this.#closed) return;
    const { key } = command;
    const running = { key, ...outcome("running", `The agent has begun to ${describeAction(command.action)}.`) };
    if (this.#underWay.has(key)) {
      this.#underWay.set(key, reply);
      return reply(running);
    }
    const finish = (result: Outcome): CommandResult => this.#finish(command, result);
    let known: CommandResult | undefined;
    try {
      known = this.#unrecorded.get(key) ?? this.#open().get(key);
      if (!known && !expired) this.#open().record({ ...running });
    } catch (error) {
      return reply(finish(outcome("failed", `The agent cannot keep its ledger of commands: ${messageOf(error)}.`)));
    }
    if (known) return reply(known.status === "running" ? finish(outcome("failed", INTERRUPTED)) : known);
    if (expired) return reply(finish(outcome("expired", "The command reached the node too late, and was not run.")));

    this.#underWay.set(key, reply);
    const slow = setTimeout(() => this.#underWay.get(key)?.(running), QUICK_MS).unref();
    void this.#perform(command)
      .catch((error: unknown) => outcome("failed", `${messageOf(error)}.`))
      .then((result) => {
        clearTimeout(slow);
        const latest = this.#underWay.get(key);
        this.#underWay.delete(key);
        latest?.(finish(result));
      });
  }

  /** Commands under way stay `running` in the ledger, and the next agent answers for them. */
  close(): void {
    this.#closed = true;
    this.#underWay.clear();
    this.#ledger?.close();
    this.#ledger = undefined;
  }

  #open(): Ledger {
    if (this.#ledger) return this.#ledger;
    const { damaged } = (this.#ledger = new Ledger(this.#path));
    if (damaged > 0) this.#log.warn(`${this.#path} is damaged, and has lost the results of ${damaged} commands`);
    return this.#ledger;
  }

  #finish({ key, action }: Command, ending: Outcome): CommandResult {
    const result = { key, ...ending };
    try {
      this.#open().record(result);
    } catch (error) {
      this.#log.error(`cannot record a command's result: ${messageOf(error)}`);
      this.#unrecorded.set(key, result);
      if (this.#unrecorded.size > MOST_UNRECORDED) this.#unrecorded.delete(this.#unrecorded.keys().next().value!);
    }
    this.#log[result.status === "done" ? "info" : "warn"](
      `${describeAction(action)}: ${result.status}: ${result.reason}`,
    );
    return result;
  }
}
