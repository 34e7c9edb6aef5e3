import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { GateJson, SilenceJson } from "../../actions/gate-routes.ts";
import type { NodeJson } from "../../fleet/node-json.ts";
import { api } from "../api.ts";
import { useAsked } from "../asked.ts";
import { summary } from "../connection.ts";
import { formatLabels, someOf } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { confirm } from "../parts/confirm.tsx";
import { Time } from "../parts/time.tsx";
import { may } from "../session.ts";

interface Hold {
  word: string;
  text: string;
  until?: string | null;
  end?: { verb: string; question: string; route: string; method: "POST" | "DELETE" };
}

const why = (reason: string): string => (reason ? `: ${reason}` : "");

function silenceHold({ id, nodes, domain, labels, rule, by, reason, until }: SilenceJson): Hold {
  const parts = [
    rule && `rule ${rule}`,
    nodes && someOf(nodes),
    domain && `domain ${domain}`,
    labels && formatLabels(labels),
  ];
  const text = `${by} silenced ${parts.filter(Boolean).join(" on ") || "everything"}${why(reason)}`;
  const end = { verb: "End", question: "End this silence?", route: `/silences/${id}`, method: "DELETE" } as const;
  return { word: "silence", text, until, end };
}

function holdsOf({ dryRun, pause, storms, maintenance, silences }: GateJson): Hold[] {
  const holds: Hold[] = [];
  if (dryRun) holds.push({ word: "dry run", text: "Actions are logged, and none is carried out." });
  if (pause) {
    const end = { verb: "Resume", question: "Resume all actions?", route: "/gate/resume", method: "POST" } as const;
    holds.push({ word: "paused", text: `${pause.by} paused all actions${why(pause.reason)}`, until: pause.until, end });
  }
  for (const { reason, until } of storms) holds.push({ word: "storm", text: reason, until });
  for (const { name, open, end } of maintenance)
    if (open) holds.push({ word: "window", text: `Maintenance: ${name}`, until: end });
  return [...holds, ...silences.map(silenceHold)];
}

function covers({ nodes, domain, labels = {} }: SilenceJson, node: NodeJson): boolean {
  return (
    (nodes?.includes(node.name) ?? true) &&
    (domain ?? node.domain) === node.domain &&
    Object.entries(labels).every(([key, value]) => node.labels[key] === value)
  );
}

function End({ hold: { text, end }, onEnd }: { hold: Hold; onEnd: () => Promise<void> }): JSX.Element | null {
  if (!end || !may("operate")) return null;
  const body = `${text}. What it has held back may begin at once.`;
  const act = (): Promise<void> => api(end.route, { method: end.method }).then(onEnd);
  return (
    <Button small onClick={() => confirm({ title: end.question, body, submit: end.verb }, act)}>
      {end.verb}
    </Button>
  );
}

/** What is holding actions back, or only the silences of one node. Holds also end by the clock, so this asks. */
export function Holds({ node }: { node?: NodeJson }): JSX.Element | null {
  const [gate, askNow] = useAsked<GateJson>("/gate", true, 10_000);
  // An event may be about a hold. In a storm of them, this asks at most once a second.
  useEffect(() => {
    let seen = summary.value?.eventMark;
    const timer = setInterval(() => {
      if (seen !== summary.value?.eventMark && !document.hidden) void askNow();
      seen = summary.value?.eventMark;
    }, 1000);
    return () => clearInterval(timer);
  }, []);
  if (!gate.value) return null;
  const holds = node ? gate.value.silences.filter((each) => covers(each, node)).map(silenceHold) : holdsOf(gate.value);
  if (holds.length === 0) return null;
  return (
    <Card title="Holding actions back">
      <ul class="entries">
        {holds.map((hold) => (
          <li key={hold.end?.route ?? hold.text} data-hold={hold.word}>
            <Badge word={hold.word} tone="warn" />
            <div>{hold.text}</div>
            <span class="aside">
              {hold.until && (
                <span>
                  until <Time at={hold.until} />
                </span>
              )}
              <End hold={hold} onEnd={askNow} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
