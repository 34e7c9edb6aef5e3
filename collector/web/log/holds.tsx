import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { GateJson, SilenceJson } from "../../actions/gate-routes.ts";
import { link } from "../connection.ts";
import { counted, formatLabels } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { Time } from "../parts/time.tsx";
import { call } from "../session.ts";

const ASK_EVERY_MS = 2000;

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
  const holds = useSignal<Hold[]>([]);
  const isLive = link.value === "live";
  useEffect(() => {
    if (!isLive) return;
    // A failure leaves the last answer standing; the notice about the connection says that it is old.
    const ask = (): void =>
      void call<GateJson>("/gate").then(
        (gate) => (holds.value = holdsOf(gate)),
        () => {},
      );
    const timer = setInterval(ask, ASK_EVERY_MS);
    ask();
    return () => clearInterval(timer);
  }, [isLive]);
  if (holds.value.length === 0) return null;
  return (
    <Card title="Holding actions back">
      <ul class="entries">
        {holds.value.map(([word, text, until], index) => (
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
