import type { JSX } from "preact";
import type { GateJson, SilenceJson } from "../../actions/gate-routes.ts";
import { useAsked } from "../asked.ts";
import { counted, formatLabels } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { Time } from "../parts/time.tsx";

type Hold = [word: string, text: string, until?: string | null];

function scopeOf({ nodes, domain, labels, rule }: SilenceJson): string {
  const named = nodes && (nodes.length > 5 ? counted(nodes.length, "node") : nodes.join(", "));
  const parts = [named, domain && `domain ${domain}`, labels && formatLabels(labels), rule && `rule ${rule}`];
  return parts.filter(Boolean).join(", ") || "everything";
}

function holdsOf({ dryRun, pause, storms, maintenance, silences }: GateJson): Hold[] {
  const why = (reason: string): string => (reason ? `: ${reason}` : "");
  const holds: Hold[] = [];
  if (dryRun) holds.push(["dry run", "Actions are logged, and none is carried out."]);
  if (pause) holds.push(["paused", `${pause.by} paused all actions${why(pause.reason)}`, pause.until]);
  for (const { reason, until } of storms) holds.push(["storm", reason, until]);
  for (const { name, open, end } of maintenance) if (open) holds.push(["window", `Maintenance: ${name}`, end]);
  for (const each of silences)
    holds.push(["silence", `${each.by} silenced ${scopeOf(each)}${why(each.reason)}`, each.until]);
  return holds;
}

/** What is holding actions back. Holds also end by the clock, with no event, so this asks instead of subscribing. */
export function Holds(): JSX.Element | null {
  const [gate] = useAsked<GateJson>("/gate");
  const holds = gate.value ? holdsOf(gate.value) : [];
  if (holds.length === 0) return null;
  return (
    <Card title="Holding actions back">
      <ul class="entries">
        {holds.map(([word, text, until], index) => (
          <li key={index} data-hold={word}>
            <Badge word={word} tone="warn" />
            <div>{text}</div>
            <span class="when">
              {until && "until "}
              {until && <Time at={until} />}
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
