import type { Command, CommandResult } from "../../shared/action.ts";
import type { Duties } from "../membership.ts";
import type { Logbook } from "./logbook.ts";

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

  function note({ key, automatic }: Command, service: string, { status }: CommandResult, isRepeat: boolean): void {
    const entry = book.tries.find((each) => each.key === key);
    const endsAt = book.now() + parts.patienceFor(service);
    if (status === "refused" || status === "expired") {
      if (!entry) return;
      book.dropTry(key);
    } else if (!entry) book.addTry({ key, service, by: automatic ? "collector" : "person", endsAt });
    else if (isRepeat && status !== "running") return;
    else entry.endsAt = endsAt;
    parts.changed();
  }

  return (command, expired, reply) => {
    const { key, action, automatic } = command;
    if (!("service" in action)) return execute(command, expired, reply);
    const { service } = action;
    const unheard = automatic ? book.reports.filter((each) => each.service === service) : [];
    const isUninformed = unheard.some(({ outcome }) => outcome !== "refused");
    const isUnderWay =
      automatic &&
      (unheard.some((each) => book.unfinished.has(each.key)) ||
        book.tries.some((each) => each.service === service && each.by === "agent" && each.endsAt > book.now()));
    const isRepeat = book.tries.some((each) => each.key === key);
    // As expired, the key enters the ledger and can never run, while one that has run before keeps its answer.
    execute(command, expired || isUninformed || isUnderWay, (result) => {
      if (result.status !== "expired" || expired) reply(result);
      else if (isUnderWay) {
        reply({ ...result, status: "refused", reason: `A local rule has just restarted ${service}.` });
      } else reply({ ...result, reason: `A local rule has restarted ${service}, and its report is on the way.` });
      note(command, service, result, isRepeat);
    });
  };
}
