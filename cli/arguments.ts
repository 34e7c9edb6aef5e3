import { InvalidArgumentError, type Command } from "commander";
import { formatDuration, parseDuration } from "../shared/duration.ts";
import { expandHostRange } from "../shared/host-range.ts";
import { messageOf, Refusal } from "../shared/refusal.ts";

/** Makes a parser's refusal of an argument count as wrong usage. */
export function argument<Value>(parse: (text: string) => Value): (text: string) => Value {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}

/** Checked here so that a slip is wrong usage, but sent as written: ages and days count by the collector's clock. */
export function checkedBy(check: (text: string) => unknown): (text: string) => string {
  return argument((text) => {
    check(text);
    return text;
  });
}

export const durationText = checkedBy(parseDuration);

export function durationUpTo(mostMs: number): (text: string) => number {
  return argument((text) => {
    const ms = parseDuration(text);
    if (ms < 1 || ms > mostMs) throw new Refusal(`write a duration from 1ms to ${formatDuration(mostMs)}`);
    return ms;
  });
}

export function countUpTo(most: number): (text: string) => number {
  return argument((text) => {
    if (!/^[1-9]\d*$/.test(text) || Number(text) > most) throw new Refusal(`write a whole number from 1 to ${most}`);
    return Number(text);
  });
}

/** For an option that names nodes. A faulty range is wrong usage, and a repeated option adds to the list. */
export function hostRanges(range: string, before?: string): string {
  argument(expandHostRange)(range);
  return before === undefined ? range : `${before},${range}`;
}

/** Lets a last argument named `nodes` be several words, here and in subcommands. The action gets them as one range. */
export function takeNodesAsWords(command: Command): void {
  command.commands.forEach(takeNodesAsWords);
  const last = command.registeredArguments.at(-1);
  if (last?.name() !== "nodes") return;
  last.argParser(hostRanges).variadic = true;
  // For no words Commander gives an empty list, which would not read as "none given".
  command.hook("preAction", ({ processedArgs }) => {
    if (Array.isArray(processedArgs.at(-1))) processedArgs.fill(undefined, -1);
  });
}
