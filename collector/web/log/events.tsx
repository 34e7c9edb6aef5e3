import type { JSX } from "preact";
import type { EventJson } from "../../fleet/event-json.ts";
import type { ElectionDetail } from "../../tree/appointments.ts";
import { Sentence } from "../parts/node-link.tsx";
import { Time } from "../parts/time.tsx";
import { href } from "../route.ts";
import { useList } from "../subscriptions.ts";
import { Election } from "./election.tsx";
import { ListCard, type ListProps } from "./list-card.tsx";

function EventEntry({ event, isLatest }: { event: EventJson; isLatest: boolean }): JSX.Element {
  const { kind, node, message } = event;
  return (
    <li data-event={kind} data-node={node}>
      <a class="pill" href={href(["events"], { kind })}>
        {kind}
      </a>
      <div>
        <p>{node ? <Sentence node={node} text={message} /> : message}</p>
        {kind === "election" && <Election detail={event.detail as ElectionDetail} startsOpen={isLatest} />}
      </div>
      <span class="when">
        <Time at={event.time} />
      </span>
    </li>
  );
}

export function Events({ node, kind, limit }: ListProps & { kind?: string }): JSX.Element {
  const list = useList("events", { node, kind, limit });
  const latest = node ? undefined : list?.rows.find((event) => event.kind === "election");
  return (
    <ListCard
      {...{ node, limit, list }}
      topic="events"
      title="Recent events"
      whenEmpty="No such event is on record."
      row={(event, key) => <EventEntry key={key} event={event} isLatest={event === latest} />}
    />
  );
}
