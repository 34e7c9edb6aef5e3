import type { JSX } from "preact";
import type { PlanJson } from "../../pools/routes.ts";
import { counted } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { hrefWith } from "../route.ts";
import { grouped, MOST_GROUPS, NodeNames } from "./node-groups.tsx";

/** Changes that follow each other this closely are one, since wakes are staggered. */
const TOGETHER_MS = 120_000;

type Change = PlanJson["changes"][number];

export function movesOf({ changes }: PlanJson): Change[][] {
  const latest = new Map<string, { key: string; time: number }>();
  return grouped(changes, ({ action, reason, time: iso }) => {
    const [kind, time] = [`${action} ${reason}`, Date.parse(iso)];
    const before = latest.get(kind);
    const key = before && time - before.time <= TOGETHER_MS ? before.key : `${kind} ${iso}`;
    latest.set(kind, { key, time });
    return key;
  }).map(([, move]) => move);
}

export const wordsFor = (move: readonly Change[]): string =>
  `${move[0]!.action === "wake" ? "Wake" : "Shut down"} ${counted(move.length, "node")}`;

export function clockIn(timeZone: string): (time: string) => string {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone, weekday: "short", hour: "2-digit", minute: "2-digit" });
  return (time) => format.format(Date.parse(time));
}

export function PlanCard({ plan, ahead }: { plan: PlanJson | undefined; ahead: string }): JSX.Element {
  const tabs = [
    { title: "Day", href: hrefWith({ ahead: "" }), current: ahead === "1d" },
    { title: "Week", href: hrefWith({ ahead: "7d" }), current: ahead === "7d" },
  ];
  const moves = plan ? movesOf(plan) : [];
  const clock = clockIn(plan?.timeZone ?? "UTC");
  return (
    <Card title="The coming plan" aside={<Tabs label="How far ahead" tabs={tabs} />}>
      {moves.length + (plan?.shortfalls.length ?? 0) === 0 ? (
        <p class="empty">{plan ? "No node is due to be switched." : "Loading…"}</p>
      ) : (
        <ul class="power-rows" tabIndex={0} aria-label="Coming wakes and shutdowns">
          {plan!.shortfalls.slice(0, MOST_GROUPS).map(({ time, title, missingSeats }) => (
            <li key={time}>
              <time dateTime={time}>{clock(time)}</time>
              <p>
                <Badge word={`${counted(missingSeats, "seat")} short`} tone="warn" /> <small>for {title}</small>
              </p>
            </li>
          ))}
          {moves.slice(0, MOST_GROUPS).map((move, index) => (
            <li key={index} data-action={move[0]!.action}>
              <time dateTime={move[0]!.time}>{clock(move[0]!.time)}</time>
              <div>
                <strong>{wordsFor(move)}</strong>
                <NodeNames names={move.map(({ node }) => node)} />
                <small>{move[0]!.reason}</small>
              </div>
            </li>
          ))}
        </ul>
      )}
      {moves.length > MOST_GROUPS && <p class="power-foot muted">And {moves.length - MOST_GROUPS} more.</p>}
    </Card>
  );
}
