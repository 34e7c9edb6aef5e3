import type { JSX } from "preact";
import { formatDuration } from "../../../shared/duration.ts";
import { now } from "../connection.ts";
import { formatTime } from "../format.ts";

export function Time({ at }: { at: string }): JSX.Element {
  return (
    <time dateTime={at} title={new Date(at).toString()}>
      {formatTime(Date.parse(at), now.peek())}
    </time>
  );
}

/** How long ago it was, such as `1h30m`, counting on. */
export function Age({ since }: { since: string }): JSX.Element {
  return (
    <time dateTime={since} title={new Date(since).toString()}>
      {formatDuration(Math.max(1000, now.value - Date.parse(since)))}
    </time>
  );
}
