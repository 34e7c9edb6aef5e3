import type { JSX } from "preact";
import type { ChangesJson } from "../../timetable/editing/json.ts";
import { api } from "../api.ts";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { confirm } from "../parts/confirm.tsx";
import { Time } from "../parts/time.tsx";
import { may } from "../session.ts";

const MOST_SHOWN = 200;

interface Props {
  pool: string;
  changes: ChangesJson | undefined;
  changed: () => unknown;
}

export function ChangesCard({ pool, changes, changed }: Props): JSX.Element {
  const undo = ({ id, by, summary }: ChangesJson[number]): void =>
    confirm({ title: "Undo this change?", body: `${by} ${summary}.`, submit: "Undo", danger: true }, async () => {
      await api(`/classes/changes/${id}`, { method: "DELETE", query: { pool } });
      await changed();
    });
  const count = changes && changes.length > MOST_SHOWN && (
    <small>
      The latest {MOST_SHOWN} of {changes.length}
    </small>
  );
  return (
    <Card title="Changes to the calendar" aside={count}>
      {changes?.length ? (
        <ul class="power-rows changes" tabIndex={0} aria-label="Changes, the latest first">
          {changes.slice(0, MOST_SHOWN).map((change) => (
            <li key={change.id}>
              <div>
                <p>{change.summary}</p>
                <small>
                  {change.by} · <Time at={change.time} />
                </small>{" "}
                {change.lapsed && <span class="pill warn">its file no longer has that class</span>}
              </div>
              {may("timetables") && (
                <Button small label={`Undo: ${change.summary}`} onClick={() => undo(change)}>
                  Undo
                </Button>
              )}
            </li>
          ))}
        </ul>
      ) : (
        <p class="empty">
          {changes ? "What is entered, changed or imported here is listed here, and can be undone." : "Loading…"}
        </p>
      )}
    </Card>
  );
}
