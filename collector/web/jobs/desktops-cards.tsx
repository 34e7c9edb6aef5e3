import type { JSX } from "preact";
import type { DesktopsJson } from "../../queue/json.ts";
import { useAsked } from "../asked.ts";
import { counted, MISSING } from "../format.ts";
import { Badge, type Tone } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { NodeLink } from "../parts/node-link.tsx";
import { Table } from "../parts/table.tsx";
import { Time } from "../parts/time.tsx";

const MOST_CLASSES = 30;
const TONES: Record<string, Tone> = { ready: "good", "no room": "warn" };

function Class({ title, room, worker, image, start, end, seats }: DesktopsJson[number]): JSX.Element {
  const name = [title || "A class", room].filter(Boolean).join(", ");
  const isComing = seats.every(({ state }) => state === "booked");
  const ready = seats.filter(({ state }) => state === "ready").length;
  return (
    <div class="job-class">
      <h3>{name}</h3>
      <small>
        <Time at={start} /> to <Time at={end} /> · {[worker, image].filter(Boolean).join(", ")} ·{" "}
        {isComing ? `${counted(seats.length, "seat")} booked` : `${ready} of ${seats.length} ready`}
      </small>
      {!isComing && (
        <Table
          label={`Seats of ${name}`}
          rows={seats}
          keyOf={({ seat }) => String(seat)}
          whenEmpty=""
          columns={[
            { title: "Seat", cell: ({ seat }) => seat },
            {
              title: "Address",
              cell: ({ address, reason }) =>
                address ? <code class="job-address">{address}</code> : (reason ?? MISSING),
            },
            { title: "State", cell: ({ state }) => <Badge word={state} tone={TONES[state]} /> },
            { title: "Node", cell: ({ node }) => (node ? <NodeLink name={node} /> : MISSING) },
          ]}
        />
      )}
    </div>
  );
}

export function DesktopsCards(): JSX.Element | null {
  const classes = useAsked<DesktopsJson>("/desktops", true, 4000)[0].value ?? [];
  if (classes.length === 0) return null;
  return (
    <Card title="Desktops" aside={classes.length > MOST_CLASSES && <small>The first {MOST_CLASSES} classes</small>}>
      {classes.slice(0, MOST_CLASSES).map((each, at) => (
        <Class key={at} {...each} />
      ))}
    </Card>
  );
}
