import type { JSX } from "preact";
import type { EventRow } from "../../api/live/protocol.ts";
import { NodeLink } from "../parts/card.tsx";
import { Time } from "../parts/time.tsx";
import { href } from "../route.ts";
import { useList } from "../subscriptions.ts";
import { ListCard, type ListProps } from "./list-card.tsx";

function EventEntry({ event }: { event: EventRow }): JSX.Element {
  const { kind, node, message } = event;
  const at = node ? message.indexOf(node) : -1;
  return (
    <li data-event={kind} data-node={node}>
      <a class="pill" href={href(["events"], { kind })}>
        {kind}
      </a>
      <div>
        <p>
          {at > 0 && message.slice(0, at)}
          {node && <NodeLink name={node} />}
          {node && at < 0 && ": "}
          {at < 0 ? message : message.slice(at + node!.length)}
        </p>
      </div>
      <span class="when">
        <Time at={event.time} />
      </span>
    </li>
  );
}

export function Events({ node, kind, limit }: ListProps & { kind?: string }): JSX.Element {
  return (
    <ListCard
      {...{ node, limit }}
      list={useList("events", { node, kind, limit })}
      topic="events"
      title="Recent events"
      whenEmpty="No such event is on record."
      row={(event, key) => <EventEntry key={key} event={event} />}
    />
  );
}
