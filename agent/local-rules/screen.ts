import type { Command, CommandResult } from "../../shared/action.ts";
import type { Duties } from "../duties.ts";
import type { Logbook, Try } from "./logbook.ts";

export interface ScreenParts {
  book: Logbook;
  patienceFor(service: string): number;
  changed(): void;
}

/**
 * Stands between the collector and the executor. It notes each command that is carried out on a service, so that a
 * local rule counts it, and turns back one that the collector decided on without knowing of a local restart.
 */
export function screened(execute: Duties["execute"], parts: ScreenParts): Duties["execute"] {
  const { book } = parts;

  const tryOf = (key: string): Try | undefined => book.tries.find((entry) => entry.key === key);

  function note({ key, automatic }: Command, service: string): void {
    const entry = tryOf(key);
    const endsAt = book.now() + parts.patienceFor(service);
    if (!entry) book.addTry({ key, service, by: automatic ? "collector" : "person", endsAt });
    else if (!entry.helped) entry.endsAt = endsAt;
  }

  /** The answer to an automatic command on a service, if the collector cannot have known what the agent did to it. */
  function objectionTo(service: string): Pick<CommandResult, "status" | "reason"> | undefined {
    const unheard = book.reports.filter((report) => report.service === service && report.outcome !== "refused");
    const isUnderWay =
      unheard.some(({ key }) => book.unfinished.has(key)) ||
      book.tries.some((entry) => entry.service === service && entry.by === "agent" && entry.endsAt > book.now());
    if (isUnderWay) return { status: "refused", reason: `A local rule has just restarted ${service}.` };
    if (unheard.length === 0) return undefined;
    return { status: "expired", reason: `A local rule has restarted ${service}, and its report is on the way.` };
  }

  return (command, expired, reply) => {
    const { key, action, automatic } = command;
    if (!("service" in action)) return execute(command, expired, reply);
    const objection = automatic && !expired ? objectionTo(action.service) : undefined;
    const isRepeat = tryOf(key) !== undefined;
    if (!isRepeat && !expired && !objection) note(command, action.service);
    // As expired, the key enters the ledger and can never run, while one that has run before keeps its answer.
    execute(command, expired || objection !== undefined, (result) => {
      reply(result.status === "expired" ? { ...result, ...objection } : result);
      if (result.status === "refused" || result.status === "expired") book.dropTry(key);
      else if (!isRepeat || result.status === "running") note(command, action.service);
      parts.changed();
    });
  };
}
