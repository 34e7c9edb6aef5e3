import type { ComponentChildren, JSX } from "preact";
import { Card } from "../parts/card.tsx";
import { href, route } from "../route.ts";
import type { List } from "../subscriptions.ts";

/** The most rows of a list that the collector sends. */
export const MOST_ROWS = 1000;

export interface ListProps {
  node?: string;
  limit: number;
}

interface ListCardProps<Row> extends ListProps {
  /** The page, and the command, that has more of it. */
  topic: "alerts" | "actions" | "events";
  title: string;
  list: List<Row> | undefined;
  whenEmpty: string;
  row: (row: Row, key: string) => ComponentChildren;
}

export function ListCard<Row>({ topic, title, list, whenEmpty, row, node, limit }: ListCardProps<Row>): JSX.Element {
  const { path, params } = route.value;
  const more = path[0] === topic ? { ...Object.fromEntries(params), rows: String(limit * 4) } : { node };
  const entries = list?.rows.map((each, index) => row(each, list.keys[index]!)).filter(Boolean);
  return (
    <Card title={title}>
      <ul class={`entries ${topic}`}>{entries}</ul>
      {!entries?.length && <p class="empty">{list ? whenEmpty : "Loading…"}</p>}
      {list?.rows.length === limit && (
        <p class="more">
          {limit < MOST_ROWS ? <a href={href([topic], more)}>Show more</a> : <code>wakeherd {topic}</code>}
          {limit >= MOST_ROWS && " lists the rest."}
        </p>
      )}
    </Card>
  );
}
