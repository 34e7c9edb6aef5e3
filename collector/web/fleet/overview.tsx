import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import type { Overview as Figures } from "../../api/live/protocol.ts";
import { onMessage, summary } from "../connection.ts";
import { counted, formatNumber, formatValue } from "../format.ts";
import { Badge, toneOf, type Tone } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { Age } from "../parts/time.tsx";
import { href } from "../route.ts";
import { useList, useTopic } from "../subscriptions.ts";
import { useTimeline } from "../timeline/use-timeline.ts";
import { labelOf, sentenceOf } from "../timeline/wording.ts";
import { titleOf } from "./columns.tsx";

/** The cards keep their height, so that the rows below never move under the pointer. */
const LINES = 3;

export const figures = signal<Figures | undefined>(undefined);
onMessage((message) => message.topic === "overview" && (figures.value = message));

interface LineProps {
  to: string;
  word: string;
  tone: Tone;
  text: string;
  aside?: ComponentChildren;
}

function Lines({ lines, whenEmpty }: { lines: LineProps[] | undefined; whenEmpty: ComponentChildren }): JSX.Element {
  if (!lines?.length) return <p class="lines blank">{lines && whenEmpty}</p>;
  return (
    <ul class="lines">
      {lines.slice(0, LINES).map(({ to, word, tone, text, aside }, index) => (
        <li key={index}>
          <a href={to} title={text}>
            <Badge word={word} tone={tone} />
            <span>{text}</span>
            {aside && <small>{aside}</small>}
          </a>
        </li>
      ))}
    </ul>
  );
}

function Attention(): JSX.Element {
  const causes = useList("causes", { each: 1, limit: LINES });
  const { proposals = 0, alerts = 0, nodes } = summary.value ?? {};
  const unwell = figures.value?.attention ?? 0;
  const lines = (causes?.rows ?? []).flatMap(({ rule, count, alerts: [alert] }): LineProps[] => {
    const { level, firedAt, node, message, explains } = alert!;
    if (!firedAt || level === "monitor") return [];
    const more = count - 1 + explains.count;
    const text = node && !message.includes(node) ? `${node}: ${message}` : message;
    const aside = more > 0 ? `+${formatNumber(more)}` : <Age since={firedAt} />;
    return [
      {
        to: href(["alerts"], { rule }),
        word: level === "warn" ? "warning" : "alarm",
        tone: toneOf(level),
        text,
        aside,
      },
    ];
  });
  // A node is out of reach some time before a rule says so, and there need be no such rule.
  const isTold = (state: string): boolean =>
    !!causes?.rows.some(
      ({ alerts: [alert] }) =>
        alert!.firedAt && alert!.evidence.some(({ fact, value }) => fact === "node.state" && value === state),
    );
  for (const state of ["silent", "down"] as const) {
    const count = nodes?.[state];
    if (!count || isTold(state)) continue;
    lines.unshift({
      to: href([], { state }),
      word: state,
      tone: "bad",
      text: `${counted(count, "node")} ${count === 1 ? "is" : "are"} ${state}`,
    });
  }
  if (lines.length === 0 && unwell > 0) {
    lines.push({
      to: href([], { state: "attention" }),
      word: "nodes",
      tone: "warn",
      text: `${counted(unwell, "node")} to look at`,
    });
  }
  if (proposals > 0) {
    const text = `${counted(proposals, "action")} ${proposals === 1 ? "waits" : "wait"} for approval`;
    lines.splice(LINES - 1, Infinity, { to: "#/alerts", word: "proposed", tone: "busy", text });
  }
  return (
    <Card
      title="Needs attention"
      aside={
        alerts > 0 && (
          <a class="onward" href="#/alerts">
            {counted(alerts, "alert")}
          </a>
        )
      }
    >
      <Lines lines={causes && figures.value && lines} whenEmpty={<Badge word="Nothing does." tone="good" />} />
    </Card>
  );
}

function Lately(): JSX.Element {
  const [found] = useTimeline({ kinds: "action,election", limit: 5 * LINES });
  const lines = found.value?.entries.map((entry) => ({
    to: href(["timeline"], { node: entry.node ?? undefined }),
    ...labelOf(entry),
    text: sentenceOf(entry),
    aside: <Age since={entry.time} />,
  }));
  return (
    <Card
      title="What Wakeherd did"
      aside={
        <a class="onward" href="#/timeline">
          Timeline
        </a>
      }
    >
      <Lines lines={lines} whenEmpty="Nothing yet." />
    </Card>
  );
}

function Usage(): JSX.Element {
  return (
    <Card title="Mean use" aside={<small>nodes from 0 to 100%</small>}>
      <ul class="lines usage">
        {Object.entries(figures.value?.usage ?? {}).map(([fact, { mean, bins }]) => (
          <li key={fact}>
            <a href={href([], { view: "map", fact })} title="Show on the heat map">
              <span>{titleOf(fact)}</span>
              <strong>{formatValue(mean, "percent")}</strong>
              <svg viewBox={`0 0 ${bins.length} 1`} preserveAspectRatio="none" aria-hidden="true">
                <path
                  d={bins
                    .map((count, at) =>
                      count ? `M${at + 0.1} 1v${-0.12 - (0.88 * count) / Math.max(3, ...bins)}h.8V1` : "",
                    )
                    .join("")}
                />
              </svg>
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Overview(): JSX.Element {
  useTopic("overview", {});
  return (
    <div class="overview">
      <Attention />
      <Lately />
      <Usage />
    </div>
  );
}
