import { formatDuration } from "../../shared/duration.ts";
import type { Step } from "./demand.ts";
import { isReleased, type Cause } from "./member.ts";
import type { Policy, Verdict } from "./planner.ts";

const MOST_TITLES = 3;

/** Writes Unix ms as people in a time zone would, such as `Mon 4 Jan 09:00`. */
export type Clock = (time: number) => string;

export function clockOf(timeZone: string): Clock {
  const day = { weekday: "short", day: "numeric", month: "short" } as const;
  const format = new Intl.DateTimeFormat("en-GB", { timeZone, ...day, hour: "2-digit", minute: "2-digit" });
  // A pool's nodes share their times, and formatting is slow.
  let last = { time: NaN, text: "" };
  return (time) => {
    if (time !== last.time) last = { time, text: format.format(time).replaceAll(",", "") };
    return last.text;
  };
}

export function titleOf({ sessions }: Step): string {
  const titles = sessions.slice(0, MOST_TITLES).map(({ title }) => title || "a class");
  return `${titles.join(" + ")}${sessions.length > MOST_TITLES ? ` + ${sessions.length - MOST_TITLES} more` : ""}`;
}

/** A verdict's code and sentence. Where the cause lies outside the pool, they are that cause's. */
export function explain(verdict: Verdict, policy: Policy, clock: Clock): Cause {
  const { member, code, cause, step, wakeAt, idleSince } = verdict;
  const because = (reason: string): Cause => ({ code, reason });
  switch (code) {
    case "barred":
      return member.barred!;
    case "kept":
      return member.kept!;
    case "class":
      return because(`${titleOf(step!)} needs it until ${clock(step!.end)}`);
    case "class-soon":
      return because(`${titleOf(step!)} needs it from ${clock(step!.start)}`);
    case "short-gap":
      return because(`the gap until ${titleOf(step!)} at ${clock(step!.start)} is not worth a power cycle`);
    case "keep-awake":
      return because(`the pool keeps ${policy.keepAwake} awake`);
    case "out-of-sight":
      return because("it is not known whether it is on");
    case "spare":
      return because("it is waking, and other nodes cover the need");
    case "work":
      return cause!;
    case "no-timetable":
      return because("its timetable is not known, so a class may need it");
    case "idle":
      if (member.load?.work === "sized") {
        return because(`its work fits elsewhere, and is moved at ${clock(idleSince! + policy.idleAfter)}`);
      }
      return because(`it is not needed, and goes off at ${clock(idleSince! + policy.idleAfter)}`);
    case "unneeded":
      if (isReleased(member) && !member.lastResort) return because(member.load!.wants!.reason);
      if (member.power === "on") return because(`it has not been needed for ${formatDuration(policy.idleAfter)}`);
      if (member.lastResort) return member.lastResort;
      // Whose turn it is changes as the others go off, so this is no promise.
      return because(
        `it is not needed${step ? `; as things stand, it is woken at ${clock(wakeAt)} for ${titleOf(step)}` : ""}`,
      );
  }
}
